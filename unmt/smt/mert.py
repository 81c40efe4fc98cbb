"""Minimum error rate training (Och 2003): exact line searches for corpus BLEU over pooled n-best lists."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.smt.threads import thread_map

ORDER = 4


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
    matches = np.zeros((len(hypotheses), ORDER), np.int64)
    used = np.empty(references.lengths.max(), np.int64)
    _count_matches(
        hypotheses.values, hypotheses.offsets, references.values, references.offsets, owners, used, matches
    )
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
        owners = np.concatenate([self.owners, other.owners])
        features = np.concatenate([self.features, other.features])
        statistics = np.concatenate([self.statistics, other.statistics])
        rows = np.column_stack([owners, features.round(3) + 0.0, statistics])
        kept = np.unique(rows.view(f"V{rows.strides[0]}"), return_index=True)[1]
        kept = kept[np.argsort(owners[kept], kind="stable")]
        return Pool(owners[kept], features[kept], statistics[kept])

    def scores(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.einsum("cf,f->c", self.features, weights)  # BLAS might round by the number of threads


@njit(cache=True, nogil=True)
def _envelopes(
    offsets: NDArray, scores: NDArray, slopes: NDArray, leftmost: NDArray, steps: NDArray, changes: NDArray
) -> int:
    """Walk each sentence's upper envelope of score + step * slope, noting where the best candidate changes."""
    count = 0
    for sentence in range(len(leftmost)):
        start, stop = offsets[sentence], offsets[sentence + 1]
        best = start
        for k in range(start, stop):
            if slopes[k] < slopes[best] or (slopes[k] == slopes[best] and scores[k] > scores[best]):
                best = k
        leftmost[sentence] = best
        while True:
            step, following = np.inf, best
            for k in range(start, stop):
                if slopes[k] > slopes[best]:
                    crossing = (scores[best] - scores[k]) / (slopes[k] - slopes[best])
                    if crossing < step:
                        step, following = crossing, k
            if following == best:
                break
            steps[count], changes[count, 0], changes[count, 1] = step, best, following
            count += 1
            best = following
    return count


def line_search(
    pool: Pool, weights: NDArray[np.float64], direction: NDArray[np.float64]
) -> tuple[float, float]:
    """The step along `direction` that gives the highest BLEU (the shortest, among equals), and that BLEU."""
    offsets = offsets_of(np.bincount(pool.owners))
    leftmost = np.empty(len(offsets) - 1, np.int64)
    steps, changes = np.empty(offsets[-1]), np.empty((offsets[-1], 2), np.int64)
    count = _envelopes(offsets, pool.scores(weights), pool.scores(direction), leftmost, steps, changes)
    order = np.argsort(steps[:count], kind="stable")
    steps, changes = steps[order], changes[order]
    gains = pool.statistics[changes[:, 1]] - pool.statistics[changes[:, 0]]
    values = bleu(np.cumsum(np.vstack([pool.statistics[leftmost].sum(axis=0), gains]), axis=0))
    edges = np.concatenate([[steps.min(initial=0) - 0.2], steps, [steps.max(initial=0) + 0.2]])
    values[np.diff(edges) < 1e-7] = -1  # no room to stand between changes that coincide
    middles = np.where((edges[:-1] < -1e-7) & (edges[1:] > 1e-7), 0, (edges[:-1] + edges[1:]) / 2)
    best = np.lexsort((np.abs(middles), -values))[0]
    return float(middles[best]), float(values[best])


def _climb(pool: Pool, weights: NDArray[np.float64], directions: NDArray[np.float64]) -> NDArray[np.float64]:
    size = np.abs(weights).sum()
    for direction in directions:
        weights = weights + line_search(pool, weights, direction)[0] * direction
        weights *= size / np.abs(weights).sum()  # BLEU ignores the scale, but the decoder's beam does not
    return weights


def optimize(
    pool: Pool, weights: NDArray[np.float64], rng: np.random.Generator, climbs: int = 4, sweeps: int = 2
) -> NDArray[np.float64]:
    """Weights with a higher BLEU on the pool.

    Several climbs start from `weights`, along the axes and random directions in differing orders. Their mean
    carries over to other text better than the best of them (Cettolo et al. 2011).
    """
    varying = np.ptp(pool.features - pool.features[np.searchsorted(pool.owners, pool.owners)], axis=0) > 1e-4
    axes = np.eye(len(weights))[varying]
    if not len(axes):
        return weights

    def directions() -> NDArray[np.float64]:
        mixed = rng.normal(size=(sweeps * len(axes), len(weights))) * varying / np.sqrt(len(axes))
        return rng.permutation(np.vstack([np.tile(axes, (sweeps, 1)), mixed]))

    plans = [directions() for _ in range(climbs)]
    return np.mean(list(thread_map(lambda plan: _climb(pool, weights, plan), plans)), axis=0)
