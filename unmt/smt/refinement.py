"""Joint refinement (Artetxe et al. 2019): both directions' phrase tables from both back-translated corpora.

Each probability comes from the corpus in which the predicted side is real text, so that no model learns to
write its own mistakes. We depart from the paper in keeping the pairs that only one corpus holds, and in
smoothing towards the induced table: a word that is rare or absent here keeps its induced translations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.ragged import Ragged, offsets_of
from unmt.embeddings import spelling
from unmt.smt.alignment import align
from unmt.smt.back_translation import SyntheticText
from unmt.smt.extraction import Spans
from unmt.smt.lexical import conditional, lexical_weights, link_counts
from unmt.smt.model import PhraseModel
from unmt.smt.phrase_table import PhraseTable
from unmt.smt.scoring import PhrasePairs, discounted
from unmt.smt.symmetrization import AlignedText
from unmt.threads import thread_map

BACKWARD, FORWARD = 0, 2  # the columns of log p(source | target) and log p(target | source)
DISCOUNT = 0.7
PHRASE_PRIOR, WORD_PRIOR = 1.0, 2.0  # how many occurrences the induced probabilities are worth
INDUCED_PER_SOURCE = 10
ALIGNMENT_ITERATIONS = 4


def _word_table(text: AlignedText, induced: PhraseModel) -> csr_array:
    """p(target word | source word) from the links, with the induced word pairs as a prior."""
    links = link_counts(text, len(induced.source_words), len(induced.target_words))
    sources, targets = induced.table.sources(), induced.table.targets
    rows = np.flatnonzero((sources.lengths == 1) & (targets.lengths == 1))
    probabilities = np.exp(induced.table.scores[rows, FORWARD], dtype=np.float64)
    prior = csr_array(
        (probabilities, (sources.take(rows).values, targets.take(rows).values)), shape=links.shape
    )
    return conditional(links + WORD_PRIOR * conditional(prior))


def _best_rows(table: PhraseTable) -> NDArray[np.int64]:
    owners = np.repeat(np.arange(len(table.first_rows) - 1), np.diff(table.first_rows))
    order = np.lexsort((-table.scores[:, FORWARD] - table.scores[:, BACKWARD], owners))
    return order[np.arange(len(table)) - table.first_rows[owners] < INDUCED_PER_SOURCE]


@dataclass(frozen=True, eq=False)
class _Rows:
    """The distinct pairs among some that were extracted and some that were induced."""

    sources: Ragged
    targets: Ragged
    source_ids: NDArray[np.int64]  # equal where the phrases are
    target_ids: NDArray[np.int64]
    extracted: NDArray[np.int64]  # the row of each extracted pair
    induced: NDArray[np.int64]

    @classmethod
    def merge(cls, pairs: PhrasePairs, chosen: NDArray, table: PhraseTable, kept: NDArray) -> "_Rows":
        examples = pairs.example[chosen]
        sources = Ragged.concatenate([pairs.source.words(examples), table.sources().take(kept)])
        targets = Ragged.concatenate([pairs.target.words(examples), table.targets.take(kept)])
        source_ids, target_ids = (Spans.whole(x).phrase_ids() for x in (sources, targets))
        keys = source_ids * (target_ids.max(initial=0) + 1) + target_ids
        _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
        phrases = sources.take(first), targets.take(first)
        return cls(*phrases, source_ids[first], target_ids[first], rows[: len(chosen)], rows[len(chosen) :])


def _with_empty_word(phrases: Ragged, word: int) -> Ragged:
    """An induced pair may delete its source. Its lexical weight is then that of going unlinked."""
    values = np.insert(phrases.values, phrases.offsets[:-1][phrases.lengths == 0], word)
    return Ragged(values, offsets_of(np.maximum(phrases.lengths, 1)))


def _kinship(rows: _Rows, model: PhraseModel) -> NDArray[np.float32]:
    single = np.flatnonzero((rows.sources.lengths == 1) & (rows.targets.lengths == 1))
    letters = spelling.letters(model.source_words), spelling.letters(model.target_words)
    alike = np.zeros(len(rows.sources), np.float32)
    alike[single] = spelling.kinship(
        *letters, rows.sources.take(single).values, rows.targets.take(single).values
    )
    return alike


def _table(
    pairs: PhrasePairs, real: list[NDArray[np.bool_]], words: list[csr_array], induced: PhraseModel
) -> PhraseTable:
    """One direction. `words` is p(target | source), then the converse.

    `real` tells for each occurrence whether its source is real text, then whether its target is.
    """
    foreign = pairs.source.sums(pairs.text.source.values == len(induced.source_words))
    foreign += pairs.target.sums(pairs.text.target.values == len(induced.target_words))
    chosen, kept = np.flatnonzero(foreign[pairs.example] == 0), _best_rows(induced.table)
    rows = _Rows.merge(pairs, chosen, induced.table, kept)

    def probability(occurrences: NDArray[np.bool_], given: NDArray, lexical: NDArray, column: int) -> NDArray:
        counts = np.bincount(rows.extracted, pairs.counts(occurrences)[chosen], len(given))
        prior = np.exp(lexical, dtype=np.float64)
        prior[rows.induced] += np.exp(induced.table.scores[kept, column])
        prior /= np.maximum(np.bincount(given, prior), 2)[given]  # the mean of the two, summing to 1 at most
        return np.log(discounted(counts, given, prior, DISCOUNT, PHRASE_PRIOR), dtype=np.float32)

    forward = lexical_weights(
        words[0], rows.sources, _with_empty_word(rows.targets, len(induced.target_words))
    )
    backward = lexical_weights(words[1], rows.targets, rows.sources)
    columns = [
        probability(real[0], rows.target_ids, backward, BACKWARD),
        backward,
        probability(real[1], rows.source_ids, forward, FORWARD),
        forward,
        _kinship(rows, induced),
    ]
    seen, unseen = pairs.reordering(chosen)
    reordering = np.tile(unseen, (len(forward), 1))
    reordering[rows.extracted] = seen
    return PhraseTable.build(rows.sources, rows.targets, np.column_stack(columns), reordering)


def refine_tables(
    synthetic: SyntheticText, induced: tuple[PhraseModel, PhraseModel], max_phrase_length: int
) -> list[PhraseTable]:
    """The tables a -> b and b -> a, with the columns of the induced ones and with reordering."""
    text = align(synthetic.a, synthetic.b, ALIGNMENT_ITERATIONS)
    end_of_a, start_of_b = synthetic.real_a, len(synthetic.a) - synthetic.real_b
    pairs = PhrasePairs.extract(text, max_phrase_length)
    real_targets = text.part(start_of_b, len(synthetic.a)), text.part(0, end_of_a).reversed()
    words = list(thread_map(_word_table, real_targets, induced))
    starts, offsets = pairs.source.starts, synthetic.a.offsets
    real = [starts < offsets[end_of_a], starts >= offsets[start_of_b]]
    return list(
        thread_map(_table, (pairs, pairs.reversed()), (real, real[::-1]), (words, words[::-1]), induced)
    )
