"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998) in memory, with count pruning.

The variant is that of Heafield et al. 2013, so that `lmplz` gives the same numbers: unigrams are interpolated
with a uniform distribution that includes the unknown word, and the mass of a pruned n-gram goes to its
context's back-off weight. An order whose counts give no usable discounts, as on tiny or synthetic text, gets
fixed ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.lm.automaton import compile_levels
from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.ngrams import END, MARKERS, START, Level, pack

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True, eq=False)
class Counts:
    """The distinct n-grams of one order, sorted as in a `Level`."""

    contexts: NDArray[np.int32]
    words: NDArray[np.int32]
    suffixes: NDArray[np.int32]  # the row of the last n - 1 words in the order below
    occurrences: NDArray[np.int32]


def estimate_in_memory(corpus: WordCorpus, thresholds: Sequence[int]) -> LanguageModel:
    """A model of the n-grams that occur more often than `thresholds[n - 1]`, which must not decrease."""
    levels = _estimate_levels(corpus, thresholds)
    words = [word for word, count in zip(corpus.words, corpus.counts, strict=True) if count > thresholds[0]]
    return LanguageModel(words, len(thresholds), compile_levels(levels))


def _estimate_levels(corpus: WordCorpus, thresholds: Sequence[int]) -> list[Level]:
    size = len(corpus.words)
    orders = _count_ngrams(_mark_sentences(corpus.sentences, size), size, len(thresholds))
    levels: list[Level] = []
    above = next(orders, None)
    for threshold in thresholds:
        assert above is not None
        counts, above = above, next(orders, None)
        adjusted = _adjust_counts(counts, above)
        kept = counts.occurrences > threshold
        if not levels:
            adjusted[size + START] = 0  # never predicted
            kept[size:] = True
            probs = np.array([1 / (kept.sum() - 1)], np.float32)
            rows, word_ids = np.zeros(1, np.int32), np.cumsum(kept, dtype=np.int32) - 1
        probs, backoffs = _interpolate(counts, adjusted, kept, probs)
        if levels:
            levels[-1].backoffs[rows[backoffs != 1]] = np.log(backoffs[backoffs != 1])
        else:
            probs[size + START] = 1
        contexts, words, log_probs = rows[counts.contexts[kept]], counts.words[kept], np.log(probs[kept])
        levels.append(Level(contexts, word_ids[words], log_probs, np.zeros(len(words), np.float32)))
        rows = np.cumsum(kept, dtype=np.int32) - 1  # where each kept n-gram is after pruning
    return levels


def _mark_sentences(sentences: Ragged, size: int) -> NDArray[np.int32]:
    """All the words in one array, each sentence between a start and an end marker."""
    places = np.column_stack([sentences.offsets[:-1], sentences.offsets[1:]]).ravel()
    return np.insert(sentences.values, places, np.tile([size + START, size + END], len(sentences)))


def _count_ngrams(text: NDArray[np.int32], size: int, order: int) -> Iterator[Counts]:
    total = size + len(MARKERS)
    zeros = np.zeros(total, np.int32)
    occurrences = np.bincount(text, minlength=total).astype(np.int32)
    yield Counts(zeros, np.arange(total, dtype=np.int32), zeros, occurrences)
    rows = text.copy()  # the row of the n-gram that ends at each place; -1 if none fits in the sentence
    for _ in range(1, order):
        yield _extend_ngrams(text, rows, size + START)


def _extend_ngrams(text: NDArray[np.int32], rows: NDArray[np.int32], start: int) -> Counts:
    """Count the n-grams one word longer than those in `rows`, and overwrite `rows` with theirs."""
    ends = np.flatnonzero((rows[:-1] >= 0) & (text[1:] != start)).astype(np.int32) + 1
    keys = pack(rows[ends - 1], text[ends])
    order = np.argsort(keys)
    ends, keys = ends[order], keys[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    del order, keys
    firsts = ends[is_first]
    occurrences = np.diff(np.flatnonzero(is_first), append=len(ends)).astype(np.int32)
    counts = Counts(rows[firsts - 1], text[firsts], rows[firsts], occurrences)
    rows[:] = -1
    rows[ends] = np.cumsum(is_first, dtype=np.int32) - 1
    return counts


def _adjust_counts(counts: Counts, above: Counts | None) -> NDArray[np.int32]:
    """How many different words precede each n-gram, or its occurrences if no longer n-gram ends with it."""
    if above is None:
        return counts.occurrences.copy()
    preceding = np.bincount(above.suffixes, minlength=len(counts.words)).astype(np.int32)
    return np.where(preceding > 0, preceding, counts.occurrences)


def find_discounts(adjusted: NDArray[np.int32]) -> NDArray[np.float32]:
    """What to subtract from an adjusted count of 0, 1, 2, and 3 or more."""
    n = np.array([np.count_nonzero(adjusted == count) for count in (1, 2, 3, 4)])
    if n[:3].all():
        discounts = np.arange(1, 4) - np.arange(2, 5) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (discounts > 0).all():
            return np.array([0, *discounts], np.float32)
    return np.array([0, *FALLBACK_DISCOUNTS], np.float32)


def _interpolate(
    counts: Counts, adjusted: NDArray[np.int32], kept: NDArray[np.bool_], lower: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The probability of each n-gram, and the back-off weight of each n-gram of the order below."""
    mass = adjusted.astype(np.float32)
    released = np.where(kept, find_discounts(adjusted)[np.minimum(adjusted, 3)], mass)
    mass -= released
    totals = np.bincount(counts.contexts, adjusted, len(lower)).astype(np.float32)
    backoffs = np.bincount(counts.contexts, released, len(lower)).astype(np.float32)
    backoffs = np.divide(backoffs, totals, out=np.ones_like(totals), where=totals > 0)
    backoffs[np.bincount(counts.contexts[kept], minlength=len(lower)) == 0] = 1  # exactly, despite rounding
    mass /= totals[counts.contexts]
    mass += backoffs[counts.contexts] * lower[counts.suffixes]
    return mass, backoffs
