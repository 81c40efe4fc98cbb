"""A space for the phrases of both languages, whose axes are pairs of contexts taken for translations."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmt.embeddings.contexts import Contexts
from unmt.embeddings.device import Device
from unmt.embeddings.phrases import Phrases
from unmt.embeddings.retrieval import Matrix, unit_rows
from unmt.threads import blocks, thread_map

_VIEW_SHARES = np.array([0.19, 0.19, 0.62], np.float32)  # of a cosine: before, after, nearby
_DIMENSIONS = 300
_BLOCK = 256  # phrases counted at a time


class Matches(NamedTuple):
    """Each word of either language with its best match in the other."""

    words: NDArray[np.int64]  # [2, pairs]
    mutual: NDArray[np.bool_]  # [pairs]: whether each is the other's best

    @classmethod
    def best(cls, scores: Matrix) -> "Matches":
        rows, columns = scores.shape
        forward = np.arange(rows) * columns + scores.argmax(axis=1)
        backward = scores.argmax(axis=0) * columns + np.arange(columns)
        keys, votes = np.unique(np.concatenate([forward, backward]), return_counts=True)
        return cls(np.stack(np.divmod(keys, columns)), votes == 2)

    def columns(self, matrix: Matrix, side: int) -> Matrix:
        """One language's contexts (the last axis) as pairs. A mutual pair counts twice in a cosine."""
        paired = np.take(matrix, self.words[side], axis=-1)
        paired *= np.sqrt(1 + self.mutual, dtype=np.float32)
        return paired


def _scale(views: Matrix, squared_lengths: Matrix | float) -> None:
    views *= np.sqrt(squared_lengths / np.maximum(np.einsum("pvc,pvc->pv", views, views), 1e-18))[..., None]


def features(
    associations: Matrix, matches: Matches, side: int, centre: Matrix | None = None
) -> tuple[Matrix, Matrix]:
    """Unit rows [phrases, views * pairs], and the centre subtracted from them, by default their mean."""
    views = matches.columns(associations, side)
    _scale(views, 1)
    centre = views.mean(axis=0) if centre is None else centre
    views -= centre
    _scale(views, _VIEW_SHARES)
    return views.reshape(len(views), -1), centre


@dataclass(frozen=True, eq=False)
class SharedSpace:
    """`features`, reduced to the principal axes of the mutually matched words."""

    contexts: list[Contexts]
    matches: Matches
    centres: tuple[Matrix, Matrix]
    basis: Any  # [views * pairs, dimensions], on the device
    device: Device

    @classmethod
    def fit(
        cls, contexts: list[Contexts], associations: list[Matrix], matches: Matches, device: Device
    ) -> "SharedSpace":
        (x, x_centre), (y, y_centre) = thread_map(features, associations, (matches, matches), (0, 1))
        rows, columns = matches.words[:, matches.mutual]
        anchors = x[rows] + y[columns]
        variances, axes = np.linalg.eigh(device.product(anchors, anchors))
        kept = np.flatnonzero(variances > 1e-5 * variances[-1])[-_DIMENSIONS:]
        basis = device.product(anchors.T, (axes[:, kept] / variances[kept] ** 0.5).T)
        return cls(contexts, matches, (x_centre, y_centre), device.put(basis), device)

    def embed(self, side: int, phrases: Phrases, rows: NDArray[np.int64]) -> Matrix:
        """Unit vectors for some phrases of one language."""
        contexts, device = self.contexts[side], self.device
        vectors = np.empty((len(rows), self.basis.shape[1]), np.float32)

        def fill(ends: tuple[int, int]) -> None:
            block = rows[slice(*ends)]
            counts = contexts.count(phrases.starts.take(block), phrases.widths[block])
            described, _ = features(contexts.associations(counts), self.matches, side, self.centres[side])
            vectors[slice(*ends)] = unit_rows(device.get(device.put(described) @ self.basis))

        list(thread_map(fill, blocks(len(rows), _BLOCK)))
        return vectors
