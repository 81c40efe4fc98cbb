"""VecMap (Artetxe et al. 2018a): a start from sorted similarities, stochastic self-learning, re-weighting.

Two departures make a step several times cheaper. The paper drops entries of the full similarity matrix; we
drop whole columns for a block of rows before multiplying, which gives each word the same chances. And the
CSLS radii and the objective, which need the full matrix, are recomputed only every few steps. A third
departure is for accuracy: the words are matched again after re-weighting, which is then repeated.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from unmt.embeddings.device import CPU, Device
from unmt.embeddings.mappings.base import MappingSettings, Maps
from unmt.embeddings.mappings.orthogonal import Pairs, best_matches, fit_orthogonal, nearest_orthogonal
from unmt.embeddings.retrieval import NEIGHBOURHOOD, Matrix, exact_search, normalize_rows, unit_rows
from unmt.embeddings.vectors import Vectors
from unmt.options import Count
from unmt.threads import thread_map

KEEP_RATES = (0.1, 0.2, 0.4, 0.8, 1.0)  # the share of candidates that a word may choose among
STEPS = 10  # between two looks at the full matrix
ROWS = 128  # that share their dropped columns
PROGRESS = 1e-4  # the least gain in mean similarity that counts
START_WORDS = 4000  # at most, as the start holds a matrix of this size squared


@dataclass(frozen=True)
class VecMapSettings(MappingSettings):
    patience: Count = 50  # steps without progress before more candidates are kept
    reweightings: Count = 4  # the paper has 1

    def align(
        self,
        a: Vectors,
        b: Vectors,
        rng: np.random.Generator,
        anchor: Matrix | None = None,
        device: Device = CPU,
    ) -> Maps:
        x, y = a.matrix[: self.vocabulary], b.matrix[: self.vocabulary]
        mapping = _start(x, y, device) if anchor is None else nearest_orthogonal(anchor)
        for keep in tqdm(KEEP_RATES, "self-learning", leave=False, disable=None):
            mapping = _self_learn(x, y, mapping, keep, self.patience if keep < 1 else 1, rng, anchor, device)
        maps = Maps(mapping, np.eye(len(mapping), dtype=np.float32))
        for _ in range(self.reweightings):
            pairs = _both_ways(*best_matches(unit_rows(x @ maps.a), unit_rows(y @ maps.b), device))
            maps = reweight(x[pairs.x], y[pairs.y])
        return maps


def _both_ways(forward: NDArray[np.int64], backward: NDArray[np.int64]) -> Pairs:
    rows_x, rows_y = np.arange(len(forward)), np.arange(len(backward))
    return Pairs(np.concatenate([rows_x, backward]), np.concatenate([forward, rows_y]))


def _start(x: Matrix, y: Matrix, device: Device) -> Matrix:
    size = min(len(x), len(y), START_WORDS)
    x_signatures, y_signatures = thread_map(_signatures, (x[:size], y[:size]))
    return fit_orthogonal(x, y, _both_ways(*best_matches(x_signatures, y_signatures, device)))


def _signatures(x: Matrix) -> Matrix:
    """Sorted rows of the square root of the similarity matrix, which no rotation or word order changes."""
    u, s, _ = np.linalg.svd(x, full_matrices=False)
    similarities = (u * s) @ u.T
    similarities.sort(axis=1)
    return normalize_rows(similarities)


def _self_learn(
    x: Matrix,
    y: Matrix,
    mapping: Matrix,
    keep: float,
    patience: int,
    rng: np.random.Generator,
    anchor: Matrix | None,
    device: Device,
) -> Matrix:
    best, waited = -1.0, 0
    while True:
        near_x = exact_search(x @ mapping, y, NEIGHBOURHOOD, device).scores
        near_y = exact_search(y, x @ mapping, NEIGHBOURHOOD, device).scores
        objective = float(near_x[:, 0].mean() + near_y[:, 0].mean()) / 2
        best, waited = (objective, 0) if objective > best + PROGRESS else (best, waited + STEPS)
        if waited >= patience:
            return mapping
        x_radius, y_radius = near_x.mean(axis=1), near_y.mean(axis=1)
        for _ in range(STEPS):
            mapped = x @ mapping
            sides = (
                (mapped, y, y_radius, _draw(len(x), len(y), keep, rng)),
                (y, mapped, x_radius, _draw(len(y), len(x), keep, rng)),
            )
            forward, backward = device.map(lambda side: _choose(device, *side), sides)
            mapping = fit_orthogonal(x, y, _both_ways(forward, backward), anchor)


def _draw(queries: int, keys: int, keep: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """[blocks of queries, keys kept]"""
    size = max(1, round(keep * keys))
    return np.stack([rng.choice(keys, size, replace=False, shuffle=False) for _ in range(0, queries, ROWS)])


def _choose(
    device: Device, queries: Matrix, keys: Matrix, radius: Matrix, kept: NDArray
) -> NDArray[np.int64]:
    """For each query its best key by CSLS among those that its block has kept."""
    chosen = device.put(np.empty(len(queries), np.int64))
    queries, keys, kept = device.put(queries), device.put(keys), device.put(kept)
    penalties = device.put(radius / 2)
    for block, columns in enumerate(kept):
        rows = slice(block * ROWS, (block + 1) * ROWS)
        scores = queries[rows] @ keys[columns].T
        scores -= penalties[columns]
        chosen[rows] = columns[scores.argmax(1)]
    return device.get(chosen)


def reweight(x: Matrix, y: Matrix) -> Maps:
    """Whiten paired rows, rotate both, scale each axis by the root of its correlation, and de-whiten."""
    (whiten_x, restore_x), (whiten_y, restore_y) = _whitening(x), _whitening(y)
    u, correlations, vt = np.linalg.svd((x @ whiten_x).T @ (y @ whiten_y))
    weights = np.sqrt(correlations)
    return Maps(
        whiten_x @ (u * weights) @ u.T @ restore_x @ u, whiten_y @ (vt.T * weights) @ vt @ restore_y @ vt.T
    )


def _whitening(x: Matrix) -> tuple[NDArray, NDArray]:
    """The matrix that whitens x, and its inverse."""
    variances, axes = np.linalg.eigh(x.T @ x)
    spreads = np.sqrt(np.maximum(variances, 1e-6 * len(x)))  # fewer words than dimensions leave zeros
    return (axes / spreads) @ axes.T, (axes * spreads) @ axes.T
