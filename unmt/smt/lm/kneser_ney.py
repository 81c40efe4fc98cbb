"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998) in memory, with count pruning.

The variant is that of Heafield et al. 2013, so that `lmplz` gives the same numbers: unigrams are interpolated
with a uniform distribution that includes the unknown word, and the mass of a pruned n-gram goes to its
context's back-off weight. An order whose counts give no usable discounts, as on tiny or synthetic text, gets
fixed ones.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unmt.data.words import WordCorpus
from unmt.smt.lm.automaton import compile_levels
from unmt.smt.lm.counting import PART, Counts, count_ngrams
from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.ngrams import START, Level
from unmt.threads import thread_map, together

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def estimate_in_memory(corpus: WordCorpus, thresholds: Sequence[int]) -> LanguageModel:
    """A model of the n-grams that occur more often than `thresholds[n - 1]`, which must not decrease."""
    levels = _estimate_levels(corpus, thresholds)
    words = [word for word, count in zip(corpus.words, corpus.counts, strict=True) if count > thresholds[0]]
    return LanguageModel(words, len(thresholds), compile_levels(levels))


def _estimate_levels(corpus: WordCorpus, thresholds: Sequence[int]) -> list[Level]:
    size = len(corpus.words)
    orders = count_ngrams(corpus, len(thresholds))
    levels: list[Level] = []
    above, survivors = next(orders, None), np.zeros(1, np.int64)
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
            levels[-1].backoffs[:] = np.log(backoffs[survivors])
        else:
            probs[size + START] = 1
        survivors = np.flatnonzero(kept)
        level, rows = _prune(counts, probs, kept, survivors, rows, word_ids)
        levels.append(level)
    return levels


def _prune(
    counts: Counts, probs: NDArray, kept: NDArray, survivors: NDArray, rows_below: NDArray, word_ids: NDArray
) -> tuple[Level, NDArray[np.int32]]:
    """The kept n-grams, as yet without back-off weights, and the row that each of `counts` has among them."""
    rows, contexts, words, log_probs = together(
        lambda: np.cumsum(kept, dtype=np.int32) - 1,
        lambda: rows_below[counts.contexts[survivors]],
        lambda: word_ids[counts.words[survivors]],
        lambda: np.log(probs[survivors]),
    )
    return Level(contexts, words, log_probs, np.zeros(len(words), np.float32)), rows


def _adjust_counts(counts: Counts, above: Counts | None) -> NDArray[np.int32]:
    """How many different words precede each n-gram, or its occurrences if no longer n-gram ends with it."""
    if above is None:
        return counts.occurrences.copy()
    adjusted = np.zeros_like(counts.occurrences)
    np.add.at(adjusted, above.suffixes, np.int32(1))
    np.copyto(adjusted, counts.occurrences, where=adjusted == 0)
    return adjusted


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
    discounts = find_discounts(adjusted)
    probs, all_backoffs = np.empty(len(adjusted), np.float32), np.ones(len(lower), np.float32)

    def interpolate(ends: tuple[int, int]) -> None:
        part = slice(*ends)
        first = counts.contexts[part.start]
        contexts, mass = counts.contexts[part] - np.intp(first), adjusted[part].astype(np.float32)
        released = np.where(kept[part], discounts[np.minimum(adjusted[part], 3)], mass)
        totals = np.bincount(contexts, adjusted[part]).astype(np.float32)
        backoffs = np.bincount(contexts, released).astype(np.float32)
        backoffs = np.divide(backoffs, totals, out=np.ones_like(totals), where=totals > 0)
        bare = np.bincount(contexts[kept[part]], minlength=len(totals)) == 0
        backoffs[bare] = 1  # exactly, despite rounding
        shorter = lower.take(counts.suffixes[part])
        probs[part] = (mass - released) / totals[contexts] + backoffs[contexts] * shorter
        all_backoffs[first : first + len(backoffs)] = backoffs

    cuts = np.unique(np.searchsorted(counts.contexts, counts.contexts[::PART]))  # never inside a context
    list(thread_map(interpolate, pairwise([*cuts, len(adjusted)])))
    return probs, all_backoffs
