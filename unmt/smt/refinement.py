"""Joint refinement (Artetxe et al. 2019): both directions' phrase tables from both back-translated corpora.

Each probability comes from the corpus in which the predicted side is real text, so that no model learns to
write its own mistakes. We depart from the paper in keeping the pairs that only one corpus holds, and in
smoothing towards the induced table: a word that is rare or absent here keeps its induced translations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.ragged import Ragged
from unmt.embeddings import spelling
from unmt.smt.alignment import AlignedText, align
from unmt.smt.extraction import Spans
from unmt.smt.lexical import conditional, lexical_weights, link_counts
from unmt.smt.model import PhraseModel
from unmt.smt.phrase_table import PhraseTable
from unmt.smt.scoring import PhrasePairs
from unmt.smt.threads import thread_map

BACKWARD, FORWARD = 0, 2  # the columns of log p(source | target) and log p(target | source)
DISCOUNT = 0.7
PHRASE_PRIOR, WORD_PRIOR = 1.0, 2.0  # how many occurrences the induced probabilities are worth
INDUCED_PER_SOURCE = 10
ALIGNMENT_ITERATIONS = 4
EMPTY = True
MIX = 0.5


@dataclass(frozen=True, eq=False)
class SyntheticText:
    """Sentence pairs in languages a and b. The first `real_a` are real in a, and the others in b.

    A word that was passed through into a language that lacks it has the id after that language's last.
    """

    a: Ragged
    b: Ragged
    real_a: int


def _phrase_ids(phrases: Ragged) -> NDArray[np.int64]:
    return Spans(phrases, phrases.offsets[:-1], phrases.offsets[1:]).phrase_ids()


def _word_table(links: csr_array, induced: PhraseTable) -> csr_array:
    """p(target word | source word) from the links, with the induced word pairs as a prior."""
    sources = induced.sources()
    rows = np.flatnonzero((sources.lengths == 1) & (induced.targets.lengths == 1))
    words = sources.take(rows).values, induced.targets.take(rows).values
    prior = csr_array((np.exp(induced.scores[rows, FORWARD], dtype=np.float64), words), shape=links.shape)
    return conditional(links + WORD_PRIOR * conditional(prior))


def _best_rows(table: PhraseTable) -> NDArray[np.int64]:
    owners = np.repeat(np.arange(len(table.first_rows) - 1), np.diff(table.first_rows))
    order = np.lexsort((-table.scores[:, FORWARD] - table.scores[:, BACKWARD], owners))
    order = order[np.arange(len(table)) - table.first_rows[owners] < INDUCED_PER_SOURCE]
    return order if EMPTY else order[table.targets.lengths[order] > 0]


def _smooth(counts: NDArray, given: NDArray[np.int64], prior: NDArray) -> NDArray:
    """log p(pair | its given phrase): absolute discounting, with the freed mass and a little more to `prior`."""
    spared = DISCOUNT * np.bincount(given, counts > 0) + PHRASE_PRIOR
    total = np.bincount(given, counts) + PHRASE_PRIOR
    return np.log((np.maximum(counts - DISCOUNT, 0) + spared[given] * prior) / total[given])


def _table(
    pairs: PhrasePairs, real_target: NDArray[np.bool_], words: list[csr_array], induced: PhraseModel
) -> PhraseTable:
    """One direction. `real_target` is per occurrence; `words` is p(target | source), then the converse."""
    foreign = pairs.source.sums(pairs.text.source.values == len(induced.source_words))
    foreign += pairs.target.sums(pairs.text.target.values == len(induced.target_words))
    extracted, kept = np.flatnonzero(foreign[pairs.example] == 0), _best_rows(induced.table)
    examples = pairs.example[extracted]
    sources = Ragged.concatenate([pairs.source.words(examples), induced.table.sources().take(kept)])
    targets = Ragged.concatenate([pairs.target.words(examples), induced.table.targets.take(kept)])
    source_ids, target_ids = _phrase_ids(sources), _phrase_ids(targets)
    keys = source_ids * (target_ids.max() + 1) + target_ids
    _, first, row = np.unique(keys, return_index=True, return_inverse=True)
    sources, targets = sources.take(first), targets.take(first)
    extracted_rows, induced_rows = row[: len(extracted)], row[len(extracted) :]

    def probability(occurrences: NDArray[np.bool_], given: NDArray, lexical: NDArray, column: int) -> NDArray:
        counts = np.bincount(extracted_rows, pairs.counts(occurrences)[extracted], len(first))
        prior = (1 - MIX) * np.exp(lexical, dtype=np.float64)
        prior[induced_rows] += MIX * np.exp(induced.table.scores[kept, column])
        return _smooth(counts, given[first], prior)

    forward_lexical = lexical_weights(words[0], sources, targets)
    backward_lexical = lexical_weights(words[1], targets, sources)
    deleted = np.flatnonzero(targets.lengths == 0)
    forward_lexical[deleted] = np.log(
        np.maximum(words[0][:, [-1]].toarray()[sources.values[sources.offsets[deleted]], 0], 1e-5)
    )
    single = np.flatnonzero((sources.lengths == 1) & (targets.lengths == 1))
    kinship = np.zeros(len(first))
    letters = spelling.letters(induced.source_words), spelling.letters(induced.target_words)
    kinship[single] = spelling.kinship(*letters, sources.take(single).values, targets.take(single).values)
    columns = [
        probability(~real_target, target_ids, backward_lexical, BACKWARD),
        backward_lexical,
        probability(real_target, source_ids, forward_lexical, FORWARD),
        forward_lexical,
        kinship,
    ]
    seen = pairs.reordering()
    reordering = np.tile(np.log(np.exp(seen).mean(axis=0)), (len(first), 1))
    reordering[extracted_rows] = seen[extracted]
    return PhraseTable.build(sources, targets, np.column_stack(columns), reordering)


def refine_tables(
    synthetic: SyntheticText, induced: tuple[PhraseModel, PhraseModel], max_phrase_length: int
) -> list[PhraseTable]:
    """The tables a -> b and b -> a, with the columns of the induced ones."""
    text = align(synthetic.a, synthetic.b, ALIGNMENT_ITERATIONS)
    pairs = PhrasePairs.extract(text, max_phrase_length)

    def words(text: AlignedText, first: int, last: int, model: PhraseModel) -> csr_array:
        links = link_counts(text.part(first, last), len(model.source_words), len(model.target_words))
        return _word_table(links, model.table)

    texts, cut = (text, text.reversed()), synthetic.real_a
    word_tables = list(thread_map(words, texts, (cut, 0), (len(synthetic.a), cut), induced))
    real_b = pairs.source.starts >= synthetic.a.offsets[cut]
    views = pairs, pairs.reversed()
    return list(thread_map(_table, views, (real_b, ~real_b), (word_tables, word_tables[::-1]), induced))
