"""Sentence matching: how often a sentence's nearest neighbour in another language is its translation.

Besides plain cosine there is cosine once each language's mean vector is subtracted, and CSLS on top of that.
Every block of similarities serves both directions, so the three measures cost three matrix products.
"""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from unmt.embeddings.device import CPU_BLOCK
from unmt.embeddings.retrieval import NEIGHBOURHOOD, Matrix, Neighbours, unit_rows

MEASURES = {  # by their keys in metrics.json
    "accuracy": "cosine",
    "accuracy_centred": "centred",
    "accuracy_centred_csls": "centred, CSLS",
}

BothWays = tuple[Neighbours, Neighbours]


def centred(vectors: Matrix) -> Matrix:
    """Unit vectors, without what all of a language's have in common."""
    return unit_rows(vectors - vectors.mean(axis=0))


def neighbours_by_measure(x: Matrix, y: Matrix, device: torch.device) -> Iterator[tuple[str, BothWays]]:
    """Under each measure, the nearest rows of y for each row of x, and the reverse."""
    cosine, centred_cosine, csls = MEASURES
    yield cosine, _nearest(unit_rows(x), unit_rows(y), 1, device)
    yield from zip((centred_cosine, csls), centred_neighbours(x, y, 1, device), strict=True)


def centred_neighbours(x: Matrix, y: Matrix, k: int, device: torch.device) -> tuple[BothWays, BothWays]:
    """Neighbours by centred cosine, and the k best by centred CSLS."""
    x, y = centred(x), centred(y)
    by_cosine = _nearest(x, y, NEIGHBOURHOOD, device)
    x_radius, y_radius = (found.scores.mean(axis=1) for found in by_cosine)
    # Two more dimensions bring both radii into the inner product.
    x = np.column_stack([2 * x, -x_radius, np.ones_like(x_radius)])
    y = np.column_stack([y, np.ones_like(y_radius), -y_radius])
    return by_cosine, _nearest(x, y, k, device)


def is_translation(
    sources: NDArray[np.int64], targets: NDArray[np.int64], found: Neighbours
) -> NDArray[np.bool_]:
    """[lines, k] whether any line pairs a line's source with its neighbour. Lines are given as rows of vectors."""
    size = targets.max() + 1
    return np.isin(sources[:, None] * size + found.indices[sources], sources * size + targets)


def _nearest(x: Matrix, y: Matrix, k: int, device: torch.device) -> BothWays:
    queries, keys = torch.from_numpy(x).to(device), torch.from_numpy(y).to(device)
    forward: list[tuple[Tensor, Tensor]] = []
    scores, rows = keys.new_empty(len(y), 0), keys.new_empty(len(y), 0, dtype=torch.int64)
    step = max(1, CPU_BLOCK // len(y))
    for start in range(0, len(x), step):
        block = queries[start : start + step] @ keys.T
        forward.append(_best(block, k))
        new_scores, new_rows = _best(block.T, k)
        scores, kept = _best(torch.cat([scores, new_scores], dim=1), k)
        rows = torch.cat([rows, new_rows + start], dim=1).gather(1, kept)
    best, columns = (torch.cat(parts).cpu().numpy() for parts in zip(*forward, strict=True))
    return Neighbours(columns, best), Neighbours(rows.cpu().numpy(), scores.cpu().numpy())


def _best(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    return scores.topk(min(k, scores.size(1)))
