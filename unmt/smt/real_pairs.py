"""Real sentence pairs in an unsupervised system: as word ids for its tables, and as seeds for its lexicon."""

from collections.abc import Iterable, Sequence

import numpy as np

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus, is_literal, lower_tokens
from unmt.embeddings.seeds import Seeds
from unmt.embeddings.stems import find_stems
from unmt.errors import UserError
from unmt.smt.alignment import align

LONGEST = 120  # words a side, as alignment is quadratic in length

RealPairs = tuple[Ragged, Ragged]


def number_pairs(sides: Iterable[Iterable[str]], corpora: Sequence[WordCorpus]) -> RealPairs:
    """With each corpus's word ids. A word that it lacks has the id after its last."""
    a, b = (
        Ragged.from_rows(
            [corpus.index.get(w, len(corpus.words)) for w in lower_tokens(line)] for line in lines
        )
        for lines, corpus in zip(sides, corpora, strict=True)
    )
    rows = np.flatnonzero(
        (np.minimum(a.lengths, b.lengths) > 0) & (np.maximum(a.lengths, b.lengths) <= LONGEST)
    )
    if not len(rows):
        raise UserError(f"no sentence pair is left that has 1 to {LONGEST} words on both sides")
    return a.take(rows), b.take(rows)


def aligned_words(pairs: RealPairs, corpora: Sequence[WordCorpus]) -> Seeds:
    """The words that are linked to each other and to no other. Stems are aligned, as there are few pairs."""

    def stemmed(side: Ragged, corpus: WordCorpus) -> Ragged:
        return Ragged(np.append(find_stems(corpus), np.int32(len(corpus.words)))[side.values], side.offsets)

    text = align(stemmed(pairs[0], corpora[0]), stemmed(pairs[1], corpora[1]))
    links = np.stack([text.source_links, text.target_links])
    words = np.stack([side.values[places] for side, places in zip(pairs, links, strict=True)])
    kept = np.ones(links.shape[1], bool)
    for places, ids, corpus in zip(links, words, corpora, strict=True):
        translatable = np.array([not is_literal(word) for word in corpus.words] + [False])
        kept &= translatable[ids] & (np.bincount(places)[places] == 1)
    distinct, counts = np.unique(words[:, kept], axis=1, return_counts=True)
    return Seeds([(corpora[0].words[i], corpora[1].words[j]) for i, j in distinct.T], counts.tolist())
