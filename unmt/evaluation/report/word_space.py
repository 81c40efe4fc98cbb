"""Two languages' frequent words in one space, from a lexicon or from a network's embeddings.

A lexicon's own space is not stored, so it is rebuilt in small: a word is described by the words around it, and the
lexicon tells which of those correspond.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors import safe_open

from unmt.data.orthography import Orthography
from unmt.data.vocabulary import Vocabulary
from unmt.data.words import WordCorpus, is_word
from unmt.embeddings.contexts import Contexts, token_stream
from unmt.embeddings.retrieval import Matrix, unit_rows
from unmt.embeddings.space import Matches, features
from unmt.translators.folder import WEIGHTS

WORDS = 1500  # per language
CONTEXTS = 400
SENTENCES = 20_000  # per language, evenly spread
# A classifier's, a Transformer's or a GRU's.
_TABLE = re.compile(r"(encoder\.)?embeddings\.(tokens\.weight|pieces)")

BestTranslations = Callable[[list[str], str], Sequence[str]]  # of some words of the given language


@dataclass(frozen=True)
class Words:
    texts: list[str]  # from the most frequent down
    vectors: Matrix  # unit rows


WordSpace = Mapping[str, Words]  # by language


def from_contexts(corpora: Mapping[str, WordCorpus], translate: BestTranslations) -> WordSpace:
    """Empty if no frequent word translates into a frequent one."""
    contexts = [corpus.words[:CONTEXTS] for corpus in corpora.values()]
    linked = np.zeros([len(words) for words in contexts], np.int8)
    for side, (language, links) in enumerate(zip(corpora, (linked, linked.T), strict=True)):
        others = {word: number for number, word in enumerate(contexts[1 - side])}
        for number, translation in enumerate(translate(contexts[side], language)):
            if translation in others:
                links[number, others[translation]] += 1
    if not linked.any():
        return {}
    matches, space = Matches(np.stack(linked.nonzero()), linked[linked > 0] == 2), {}
    for side, (language, corpus) in enumerate(corpora.items()):
        size = len(corpus.sentences)
        sample = corpus.sentences.take(np.arange(0, size, -(-size // SENTENCES)))
        counter, frequent = Contexts(token_stream(sample), len(contexts[side])), corpus.words[:WORDS]
        rows = [row for row, word in enumerate(frequent) if is_word(word)]
        if not rows:
            return {}
        vectors, _ = features(counter.associations(counter.count_words(len(frequent))[rows]), matches, side)
        space[language] = Words([frequent[row] for row in rows], vectors)
    return space


def from_network(folder: Path, orthographies: Mapping[str, Orthography]) -> WordSpace:
    """A word's vector is the sum of its subwords' embeddings, less what all words of its language share."""
    vocabulary, space = Vocabulary.load(folder), {}
    with safe_open(folder / WEIGHTS, "numpy") as weights:
        tables = weights.get_tensor(next(filter(_TABLE.fullmatch, weights.keys())))
    for language, orthography in orthographies.items():
        words = list(islice(filter(is_word, orthography.forms.values()), WORDS))
        if not words:
            return {}
        table = tables[vocabulary.languages.index(language)] if tables.ndim == 3 else tables
        vectors = unit_rows(np.stack([table[row].sum(axis=0) for row in vocabulary.subwords.encode(words)]))
        space[language] = Words(words, unit_rows(vectors - vectors.mean(axis=0)))
    return space
