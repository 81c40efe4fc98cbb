"""Nearest neighbours by CSLS (Conneau et al. 2018) in bounded memory.

CSLS(x, y) = 2 x·y - r(x) - r(y), where r is a vector's mean similarity to its nearest vectors in the other
language. It stops a few hubs from being the neighbours of everything.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from unmt.embeddings.device import CPU, TASK_ROWS, Device, Matrix, Neighbours
from unmt.extras import require
from unmt.threads import thread_map

NEIGHBOURHOOD = 10  # the k of CSLS

Search = Callable[[Matrix, Matrix, int], Neighbours]


def exact_search(queries: Matrix, keys: Matrix, k: int, device: Device = CPU) -> Neighbours:
    """The k keys with the highest inner product for each query."""
    columns = device.put(keys).T
    blocks = device.map(
        lambda rows: device.top_k(device.put(queries[rows]) @ columns, k),
        device.tasks(len(queries), len(keys)),
    )
    return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))


def faiss_search(queries: Matrix, keys: Matrix, k: int, exact_up_to: int = 0) -> Neighbours:
    """As `exact_search`, but among more keys than `exact_up_to` only the clusters near a query are searched."""
    require("faiss", "approximate search")
    import faiss

    if len(keys) <= exact_up_to:
        return Neighbours(*faiss.knn(queries, keys, min(k, len(keys)), faiss.METRIC_INNER_PRODUCT)[::-1])
    clusters = max(1, min(int(len(keys) ** 0.5), len(keys) // 40))  # faiss wants about 40 keys a cluster
    index = faiss.index_factory(keys.shape[1], f"IVF{clusters},Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(keys)
    index.add(keys)
    faiss.extract_index_ivf(index).nprobe = max(16, clusters // 8)
    scores, indices = index.search(queries, min(k, len(keys)))
    if (short := (indices < 0).any(axis=1)).any():  # their clusters held fewer than k keys
        indices[short], scores[short] = exact_search(queries[short], keys, k)
    return Neighbours(indices, scores)


def csls_neighbours(
    x: Matrix, y: Matrix, k: int, search: Search = exact_search
) -> tuple[Neighbours, Neighbours]:
    """For each row of x its k best rows of y, and the reverse. Rows should have unit length."""
    x_radius = search(x, y, NEIGHBOURHOOD).scores.mean(axis=1)
    y_radius = search(y, x, NEIGHBOURHOOD).scores.mean(axis=1)

    def one_way(queries: Matrix, query_radius: Matrix, keys: Matrix, key_radius: Matrix) -> Neighbours:
        # One more dimension brings the keys' term into the inner product.
        queries = np.column_stack([queries, np.full(len(queries), -0.5, np.float32)])
        indices, scores = search(queries, np.column_stack([keys, key_radius]), k)
        return Neighbours(indices, 2 * scores - query_radius[:, None])

    return one_way(x, x_radius, y, y_radius), one_way(y, y_radius, x, x_radius)


def csls(similarities: Matrix) -> Matrix:
    """CSLS of a whole similarity matrix, for vocabularies small enough to hold one."""
    sides = similarities, similarities.T
    rows, columns = (thread_map if len(similarities) > TASK_ROWS else map)(_radius, sides)
    return 2 * similarities - rows[:, None] - columns


def _radius(similarities: Matrix) -> Matrix:
    k = min(NEIGHBOURHOOD, similarities.shape[1])
    nearest = np.array(similarities, order="C")
    nearest.partition(-k, axis=1)
    return nearest[:, -k:].mean(axis=1)


def paired_products(x: Matrix, y: Matrix, pairs: NDArray[np.int64]) -> Matrix:
    """The inner products of rows pairs[0] of x with rows pairs[1] of y."""
    blocks = np.array_split(pairs, pairs.shape[1] // 1024 + 1, axis=1)
    return np.concatenate(list(thread_map(lambda b: np.einsum("ij,ij->i", x[b[0]], y[b[1]]), blocks)))


def unit_rows(vectors: Matrix) -> Matrix:
    """Rows scaled to unit length. Rows of zeros stay as they are."""
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


def normalize_rows(vectors: Matrix) -> Matrix:
    """Unit length, the mean row subtracted, unit length again."""
    vectors = unit_rows(vectors)
    return unit_rows(vectors - vectors.mean(axis=0))
