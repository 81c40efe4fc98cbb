"""Word alignment: IBM Model 2 with a preference for the diagonal (Dyer et al. 2013), then grow-diag-final-and.

The two directions train together and share their counts: a link counts by the geometric mean of its two
posteriors (after Liang et al. 2006), so that neither direction's own mistakes grow.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.smt.symmetrization import BLOCK, AlignedText, symmetrize
from unmt.threads import blocks, cores, thread_map

NULL_PRIOR = 0.08
DIRICHLET = 0.01  # a sparse prior, which keeps a rare word from claiming all its neighbours
FIRST_TENSION, MAX_TENSION = 4.0, 14.0


class _Grid(NamedTuple):
    """Each sentence pair as a (source length, target length) matrix of word-pair numbers."""

    cells: NDArray[np.int32]
    offsets: NDArray[np.int64]


@njit(cache=True, nogil=True)
def _number_pairs(
    tokens: NDArray,
    source: NDArray,
    target: NDArray,
    firsts: NDArray,
    starts: NDArray,
    cells: NDArray,
    latest: NDArray,
    pairs: NDArray,
) -> int:
    """Tokens come grouped by source word, so an array over target words does the work of a hash table.

    A token's cells are starts[token]:starts[token + 1], and its target sentence begins at firsts[token].
    """
    count, group_start, group_word = 0, 0, -1
    for token in tokens:
        if source[token] != group_word:
            group_start, group_word = count, source[token]
        for j in range(starts[token + 1] - starts[token]):
            word = target[firsts[token] + j]
            if latest[word] < group_start:
                latest[word] = count
                pairs[count, 0], pairs[count, 1] = group_word, word
                count += 1
            cells[starts[token] + j] = latest[word]
    return count


@njit(cache=True, nogil=True)
def _shift(cells: NDArray, starts: NDArray, lengths: NDArray, by: int) -> None:
    for token in range(len(starts)):
        for cell in range(starts[token], starts[token] + lengths[token]):
            cells[cell] += by


def _word_pairs(source: Ragged, target: Ragged) -> tuple[_Grid, NDArray[np.int32]]:
    """Each task numbers the pairs of a range of source words from 0, and then moves up behind the one before."""
    offsets = offsets_of(source.lengths * target.lengths)
    grid = _Grid(np.empty(offsets[-1], np.int32), offsets)
    firsts, lengths = (np.repeat(values, source.lengths) for values in (target.offsets[:-1], target.lengths))
    starts, totals = offsets_of(lengths), offsets_of(np.bincount(source.values))
    cuts = np.unique(np.searchsorted(totals, np.linspace(0, totals[-1], 2 * cores() + 1)))

    def number(words: tuple[int, int]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        tokens = np.flatnonzero((source.values >= words[0]) & (source.values < words[1]))
        tokens = np.sort(source.values[tokens].astype(np.int64) << 32 | tokens) & 0xFFFFFFFF
        pairs = np.empty((lengths[tokens].sum(), 2), np.int32)  # the pages never written take no memory
        latest = np.full(target.values.max(initial=0) + 1, -1, np.int64)
        count = _number_pairs(tokens, source.values, target.values, firsts, starts, grid.cells, latest, pairs)
        return tokens, pairs[:count]

    tokens, pairs = zip(*thread_map(number, pairwise(cuts)), strict=True)
    before = offsets_of([len(part) for part in pairs])
    list(thread_map(lambda part, by: _shift(grid.cells, starts[part], lengths[part], by), tokens, before))
    return grid, np.concatenate(pairs)


@njit(cache=True, nogil=True, error_model="numpy")
def _expect(
    grid: _Grid,
    transposed: bool,
    given: NDArray,
    produced: NDArray,
    rows: tuple[int, int],
    table: NDArray,
    null: NDArray,
    tension: float,
    posterior: NDArray,
    unaligned: NDArray,
    best: NDArray,
    decay: NDArray,
) -> tuple[float, float]:
    """The E step over a block of rows. `given` and `produced` are offsets; `null` is per produced token.

    Returns the links' total distance from the diagonal under the posterior and under the prior.
    """
    observed = expected = 0.0
    for row in range(rows[0], rows[1]):
        m, n = given[row + 1] - given[row], produced[row + 1] - produced[row]
        step_i, step_j = (1, m) if transposed else (n, 1)
        for i in range(m):
            decay[i] = np.exp(-tension * (i + 0.5) / m)
            decay[m + i] = 1 / decay[i]
        for j in range(n):
            token, place = produced[row] + j, (j + 0.5) / n
            cell = grid.offsets[row] + j * step_j
            out = cell - grid.offsets[rows[0]]
            rise = np.exp(tension * place)
            fall = 1 / rise
            norm = total = top = distance = prior_distance = 0.0
            for i in range(m):
                prior = min(decay[i] * rise, decay[m + i] * fall)  # exp(-tension * gap)
                gap = abs((i + 0.5) / m - place)
                joint = prior * table[grid.cells[cell + i * step_i]]
                posterior[out + i * step_i] = joint
                norm += prior
                total += joint
                prior_distance += prior * gap
                distance += joint * gap
                if joint > top:
                    top, best[token] = joint, i
            empty = null[token] * norm * NULL_PRIOR / (1 - NULL_PRIOR)
            if empty >= top:
                best[token] = -1
            scale = 1 / (total + empty)
            for i in range(m):
                posterior[out + i * step_i] *= scale
            unaligned[token] = empty * scale
            observed += distance * scale
            expected += prior_distance / norm * total * scale
    return observed, expected


class _Model2:
    """One direction: each produced token comes from a given token or from the empty word."""

    def __init__(
        self, grid: _Grid, pairs: NDArray[np.int32], given: Ragged, produced: Ragged, transposed: bool
    ):
        self.grid, self.given, self.produced, self.transposed = grid, given, produced, transposed
        self.given_words = pairs[:, int(transposed)]
        self.table = np.ones(len(pairs), np.float32)  # p(produced word | given word), per word pair
        self.null = np.ones(len(produced.values))  # p(produced token | empty word)
        self.tension = FIRST_TENSION
        self.unaligned = np.zeros(len(produced.values))
        self.best = np.full(len(produced.values), -1, np.int32)
        self.longest = int(given.lengths.max())

    def expect(self, rows: tuple[int, int]) -> tuple[NDArray[np.float32], tuple[float, float]]:
        posterior = np.empty(self.grid.offsets[rows[1]] - self.grid.offsets[rows[0]], np.float32)
        distances = _expect(
            self.grid,
            self.transposed,
            self.given.offsets,
            self.produced.offsets,
            rows,
            self.table,
            self.null,
            self.tension,
            posterior,
            self.unaligned,
            self.best,
            np.empty(2 * self.longest),
        )
        return posterior, distances

    def maximize(self, counts: NDArray[np.float32], distances: NDArray[np.float64]) -> None:
        self.table = _variational_bayes(counts, self.given_words).astype(np.float32)
        null_counts = np.bincount(self.produced.values, self.unaligned)
        self.null = _variational_bayes(null_counts, np.zeros(len(null_counts), np.int32))[
            self.produced.values
        ]
        observed, expected = distances + 1e-9  # the prior's mean distance falls about as 1 / tension
        self.tension = min(self.tension * float(expected / observed), MAX_TENSION)


def _exp_digamma(x: NDArray) -> NDArray:
    x = np.maximum(x, 0.04)
    return (x + 0.5 + 1 / (24 * x + 12)) * np.exp(-1 / x)  # within 4%, at a tenth of the cost


def _variational_bayes(counts: NDArray, groups: NDArray[np.int32]) -> NDArray[np.float64]:
    """exp(digamma(count) - digamma(its group's total)), floored so that no posterior is a slow subnormal."""
    counts = counts + DIRICHLET
    totals = np.bincount(groups, counts)
    return np.maximum(_exp_digamma(counts) / np.maximum(_exp_digamma(totals), 1e-12)[groups], 1e-12)


@njit(cache=True, nogil=True)
def _accumulate(totals: NDArray, places: NDArray, values: NDArray) -> None:
    """`np.add.at`, without the GIL."""
    for i in range(len(places)):
        totals[places[i]] += values[i]


def align(source: Ragged, target: Ragged, iterations: int = 5) -> AlignedText:
    """Align sentence pairs, none of which may have an empty side."""
    grid, pairs = _word_pairs(source, target)
    models = _Model2(grid, pairs, source, target, False), _Model2(grid, pairs, target, source, True)
    tasks = blocks(len(source), BLOCK)

    def expect(rows: tuple[int, int]) -> tuple[NDArray[np.float32], list[tuple[float, float]]]:
        (forward, forward_distances), (backward, backward_distances) = (
            model.expect(rows) for model in models
        )
        return np.sqrt(forward) * np.sqrt(backward), [forward_distances, backward_distances]

    for iteration in range(iterations):
        counts, distances = np.zeros(len(pairs), np.float32), np.zeros((2, 2))
        for (first, last), (posterior, distance) in zip(tasks, thread_map(expect, tasks), strict=True):
            _accumulate(counts, grid.cells[grid.offsets[first] : grid.offsets[last]], posterior)
            distances += distance
        if iteration < iterations - 1:
            list(thread_map(_Model2.maximize, models, (counts, counts), distances))
    return symmetrize(source, target, models[0].best, models[1].best)
