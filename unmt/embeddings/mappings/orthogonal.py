"""The two steps that all mappings alternate: word pairs give an orthogonal map, and a map gives word pairs.

Rows of x and y have unit length and go from the most frequent word down. A map W takes x to `x @ W`.
Seeds take part in a fit as an anchor: the sum of the outer products of their two vectors.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmt.embeddings.device import Device, Matrix
from unmt.embeddings.retrieval import csls_neighbours, exact_search


class Pairs(NamedTuple):
    x: NDArray[np.int64]  # rows of x
    y: NDArray[np.int64]  # the row of y that each is paired with


def fit_orthogonal(x: Matrix, y: Matrix, pairs: Pairs, anchor: Matrix | None = None) -> Matrix:
    """The orthogonal map that brings the pairs closest (Schönemann 1966)."""
    products = x[pairs.x].T @ y[pairs.y]
    return nearest_orthogonal(products if anchor is None else products + anchor)


def nearest_orthogonal(matrix: Matrix) -> Matrix:
    u, _, vt = np.linalg.svd(matrix)
    return u @ vt


def random_orthogonal(dimension: int, rng: np.random.Generator) -> Matrix:
    return nearest_orthogonal(rng.standard_normal((dimension, dimension), np.float32))


def best_matches(x: Matrix, y: Matrix, device: Device) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By CSLS, the best row of y for each row of x, and the reverse."""
    forward, backward = csls_neighbours(x, y, 1, partial(exact_search, device=device))
    return forward.indices[:, 0], backward.indices[:, 0]


def mutual_matches(x: Matrix, y: Matrix, device: Device) -> Pairs:
    forward, backward = best_matches(x, y, device)
    mutual = np.flatnonzero(backward[forward] == np.arange(len(x)))
    return Pairs(mutual, forward[mutual])


def refine(
    x: Matrix, y: Matrix, mapping: Matrix, rounds: int, anchor: Matrix | None, device: Device
) -> Matrix:
    """Refit a map to its mutual nearest neighbours, again and again (Conneau et al. 2018)."""
    for _ in range(rounds):
        mapping = fit_orthogonal(x, y, mutual_matches(x @ mapping, y, device), anchor)
    return mapping
