"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998) in memory, with count pruning.

The variant is that of Heafield et al. 2013, so that `lmplz` gives the same numbers: unigrams are interpolated
with a uniform distribution that includes the unknown word, and the mass of a pruned n-gram goes to its
context's back-off weight. An order whose counts give no usable discounts, as on tiny or synthetic text, gets
fixed ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus
from unmt.smt.lm.automaton import compile_levels
from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.ngrams import END, MARKERS, START, Level, pack, unpack
from unmt.threads import thread_map

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
PART = 1 << 16  # about so many occurrences or n-grams make a task, whose arrays stay in the cache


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
        contexts, words = rows[counts.contexts[survivors]], counts.words[survivors]
        log_probs = np.log(probs[survivors])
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
    # N-grams with different first words have nothing in common. So the places where they end are parted by that
    # word, and the parts' sorted n-grams follow each other.
    rows = text.copy()  # the row of the n-gram that ends at each place, where one does
    places = pack(text, np.arange(len(text), dtype=np.int32))
    places.sort()
    starts = offsets_of(occurrences)
    parts = np.split(
        places.astype(np.int32), np.unique(starts[np.searchsorted(starts, range(PART, len(text), PART))])
    )
    del places
    for _ in range(1, order):
        parts, counts = _extend_ngrams(text, rows, parts, size + END)
        yield counts


def _extend_ngrams(
    text: NDArray[np.int32], rows: NDArray[np.int32], parts: list[NDArray[np.int32]], end: int
) -> tuple[list[NDArray[np.int32]], Counts]:
    """Where the n-grams one word longer end, and their counts. Overwrites `rows` with theirs."""

    def extend(places: NDArray[np.int32]) -> tuple[NDArray[np.int32], ...]:
        places = places[text.take(places) != end]
        contexts, words = rows.take(places), text.take(places + 1)
        order = np.argsort(keys := pack(contexts, words))
        ends, keys = places[order] + 1, keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        occurrences = np.diff(firsts, append=len(ends)).astype(np.int32)
        return ends, *unpack(keys[firsts]), rows.take(ends[firsts]), occurrences

    def number(ends: NDArray[np.int32], occurrences: NDArray[np.int32], first: int) -> None:
        rows[ends] = np.repeat(np.arange(first, first + len(occurrences), dtype=np.int32), occurrences)

    ends, *columns = zip(*thread_map(extend, parts), strict=True)
    list(thread_map(number, ends, columns[-1], offsets_of(list(map(len, columns[-1])))))
    return list(ends), Counts(*thread_map(np.concatenate, columns))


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
