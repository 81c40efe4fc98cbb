"""Minimum error rate training (Och 2003): exact line searches for corpus BLEU over pooled n-best lists."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.threads import blocks, thread_map

ORDER = 4
BLOCK, SENTENCES = 8192, 128  # in a task: so many candidates, or those of so many sentences


@njit(cache=True, nogil=True)
def _count_matches(
    hypotheses: NDArray,
    offsets: NDArray,
    references: NDArray,
    reference_offsets: NDArray,
    owners: NDArray,
    used: NDArray,
    matches: NDArray,
) -> None:
    for row in range(len(owners)):
        start, stop = reference_offsets[owners[row]], reference_offsets[owners[row] + 1]
        for j in range(stop - start):
            used[j] = 0  # bit n: the reference's (n + 1)-gram here has been matched
        for i in range(offsets[row], offsets[row + 1]):
            wanted = (1 << ORDER) - 1
            for j in range(start, stop):
                for n in range(min(ORDER, offsets[row + 1] - i, stop - j)):
                    if hypotheses[i + n] != references[j + n]:
                        break
                    free = wanted & ~used[j - start] & (1 << n)
                    if free:
                        used[j - start] |= free
                        wanted ^= free
                        matches[row, n] += 1


def bleu_statistics(hypotheses: Ragged, references: Ragged, owners: NDArray[np.int64]) -> NDArray[np.int64]:
    """(hypotheses, 9): clipped n-gram matches, n-gram counts and the length of reference `owners[k]`."""
    matches, longest = np.zeros((len(hypotheses), ORDER), np.int64), references.lengths.max()

    def count(ends: tuple[int, int]) -> None:
        rows, offsets = slice(*ends), hypotheses.offsets[ends[0] : ends[1] + 1]
        texts = hypotheses.values, offsets, references.values, references.offsets
        _count_matches(*texts, owners[rows], np.empty(longest, np.int64), matches[rows])

    list(thread_map(count, blocks(len(hypotheses), BLOCK)))
    totals = np.maximum(hypotheses.lengths[:, None] - np.arange(ORDER), 0)
    return np.column_stack([matches, totals, references.lengths[owners]])


def bleu(statistics: NDArray) -> NDArray[np.float64]:
    """BLEU, from 0 to 1, of summed statistics (..., 9). Lightly smoothed, so that there is always a slope."""
    matches, totals, wanted = statistics[..., :ORDER], statistics[..., ORDER:-1], statistics[..., -1]
    brevity = np.minimum(0, 1 - wanted / np.maximum(totals[..., 0], 1))
    return np.exp(np.log((matches + 0.01) / (totals + 0.01)).mean(axis=-1) + brevity)


@dataclass(frozen=True, eq=False)
class Pool:
    """Candidate translations, grouped by sentence."""

    owners: NDArray[np.int64]  # (candidates,) ascending; every sentence has a candidate
    features: NDArray[np.float64]  # (candidates, features)
    statistics: NDArray[np.int64]  # (candidates, 9)

    def merged(self, other: "Pool") -> "Pool":
        """The distinct candidates of both."""

        def merge(sentences: tuple[int, int]) -> list[NDArray]:
            parts = self._of(sentences), other._of(sentences)
            owners, features, statistics = map(np.concatenate, zip(*parts, strict=True))
            keys = owners.copy()  # a 64-bit hash of each candidate, as sorting whole rows is slow
            for column in (*np.rint(1000 * features).astype(np.int64).T, *statistics.T):
                keys *= 0x2545F4914F6CDD1D
                keys ^= keys >> 32 & 0xFFFFFFFF
                keys += column
            kept = np.sort(np.unique(keys, return_index=True)[1])
            kept = kept[np.argsort(owners[kept], kind="stable")]
            return [owners[kept], features[kept], statistics[kept]]

        parts = thread_map(merge, blocks(len(self.offsets) - 1, SENTENCES))
        return Pool(*thread_map(np.concatenate, list(zip(*parts, strict=True))))

    def _of(self, sentences: tuple[int, int]) -> tuple[NDArray, ...]:
        rows = slice(*np.searchsorted(self.owners, sentences))
        return self.owners[rows], self.features[rows], self.statistics[rows]

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        return offsets_of(np.bincount(self.owners))

    @cached_property
    def columns(self) -> NDArray[np.float32]:
        """(features, candidates), less each sentence's first candidate, which no choice depends on."""
        columns, firsts = np.empty(self.features.shape[::-1], np.float32), self.offsets[self.owners]

        def fill(ends: tuple[int, int]) -> None:
            rows = slice(*ends)
            columns[:, rows] = (self.features[rows] - self.features[firsts[rows]]).T

        list(thread_map(fill, blocks(len(firsts), BLOCK)))
        return columns

    def scores(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Up to a constant for each sentence."""
        scores = np.zeros(len(self.owners))
        _add_columns(self.columns, weights, scores)  # BLAS might round by the number of threads
        return scores


@njit(cache=True, nogil=True)
def _add_columns(columns: NDArray, weights: NDArray, totals: NDArray) -> None:
    for feature in range(len(weights)):
        weight, column = weights[feature], columns[feature]
        if weight != 0:
            for k in range(len(totals)):
                totals[k] += weight * column[k]


@njit(cache=True, nogil=True)
def _contenders(scores: NDArray, slopes: NDArray, kept: NDArray) -> int:
    """List the lines that may be on the upper envelope, the leftmost first. Returns how many there are.

    As points (slope, score), they lie above the two chords from the ends to the top (Akl and Toussaint 1978).
    """
    left = top = right = 0
    least = most = slopes[0]
    highest = scores[0]
    for k in range(len(scores)):
        if scores[k] > highest:
            top, highest = k, scores[k]
        if slopes[k] <= least and (slopes[k] < least or scores[k] > scores[left]):
            left, least = k, slopes[k]
        if slopes[k] >= most and (slopes[k] > most or scores[k] > scores[right]):
            right, most = k, slopes[k]
    kept[0], kept[1], kept[2], count = left, top, right, 3
    middle, left_rise, right_rise = slopes[top], scores[left] - highest, scores[right] - highest
    for k in range(len(scores)):
        run, rise = slopes[k] - middle, scores[k] - highest
        above_left = (run < 0) & (rise * (least - middle) < left_rise * run)
        above_right = (run > 0) & (rise * (most - middle) > right_rise * run)
        kept[count] = k
        count += above_left | above_right
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _envelopes(
    offsets: NDArray,
    all_scores: NDArray,
    all_slopes: NDArray,
    kept: NDArray,
    leftmost: NDArray,
    steps: NDArray,
    changes: NDArray,
) -> int:
    """Walk each sentence's upper envelope of score + step * slope, noting where the best candidate changes."""
    count = 0
    for sentence in range(len(leftmost)):
        start, stop = offsets[sentence], offsets[sentence + 1]
        scores, slopes = all_scores[start:stop], all_slopes[start:stop]
        size = _contenders(scores, slopes, kept)
        best = kept[0]
        leftmost[sentence] = start + best
        while True:
            step, following, steeper = np.inf, best, 0
            for i in range(size):
                k = kept[steeper] = kept[i]
                steeper += slopes[k] > slopes[best]
            size = steeper
            for i in range(size):
                crossing = (scores[best] - scores[kept[i]]) / (slopes[kept[i]] - slopes[best])
                if crossing < step:
                    step, following = crossing, kept[i]
            if following == best:
                break
            steps[count], changes[count, 0], changes[count, 1] = step, start + best, start + following
            count += 1
            best = following
    return count


def line_search(pool: Pool, scores: NDArray[np.float64], slopes: NDArray[np.float64]) -> tuple[float, float]:
    """The step at which scores + step * slopes gives the highest BLEU (the shortest, among equals), and that BLEU."""
    leftmost, kept = np.empty(len(pool.offsets) - 1, np.int64), np.empty(len(scores) + 4, np.uint32)
    steps, changes = np.empty(len(scores)), np.empty((len(scores), 2), np.int64)
    count = _envelopes(pool.offsets, scores, slopes, kept, leftmost, steps, changes)
    order = np.argsort(steps[:count])
    steps, changes = steps[order], changes[order]
    gains = pool.statistics.take(changes[:, 1], axis=0) - pool.statistics.take(changes[:, 0], axis=0)
    values = bleu(np.cumsum(np.vstack([pool.statistics[leftmost].sum(axis=0), gains]), axis=0))
    edges = np.concatenate([[steps.min(initial=0) - 0.2], steps, [steps.max(initial=0) + 0.2]])
    values[np.diff(edges) < 1e-7] = -1  # no room to stand between changes that coincide
    middles = np.where((edges[:-1] < -1e-7) & (edges[1:] > 1e-7), 0, (edges[:-1] + edges[1:]) / 2)
    best = np.where(values == values.max(), np.abs(middles), np.inf).argmin()
    return float(middles[best]), float(values[best])


def _climb(pool: Pool, weights: NDArray[np.float64], directions: NDArray[np.float64]) -> NDArray[np.float64]:
    size, scores = np.abs(weights).sum(), pool.scores(weights)
    for direction in directions:
        slopes = pool.scores(direction)
        if step := line_search(pool, scores, slopes)[0]:
            weights = weights + step * direction
            scale = size / np.abs(weights).sum()  # BLEU ignores it, but the decoder's beam does not
            weights *= scale
            scores += step * slopes
            scores *= scale
    return weights


def optimize(
    pool: Pool, weights: NDArray[np.float64], rng: np.random.Generator, climbs: int = 4, sweeps: int = 2
) -> NDArray[np.float64]:
    """Weights with a higher BLEU on the pool.

    Several climbs start from `weights`, along the axes and random directions in differing orders. Their mean
    carries over to other text better than the best of them (Cettolo et al. 2011).
    """
    varying = np.ptp(pool.columns, axis=1) > 1e-4
    axes = np.eye(len(weights))[varying]
    if not len(axes):
        return weights

    def directions() -> NDArray[np.float64]:
        mixed = rng.normal(size=(sweeps * len(axes), len(weights))) * varying / np.sqrt(len(axes))
        return rng.permutation(np.vstack([np.tile(axes, (sweeps, 1)), mixed]))

    plans = [directions() for _ in range(climbs)]
    return np.mean(list(thread_map(lambda plan: _climb(pool, weights, plan), plans)), axis=0)
