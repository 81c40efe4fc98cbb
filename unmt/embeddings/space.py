"""A space for the phrases of both languages, whose axes are pairs of contexts taken for translations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmt.embeddings.contexts import Contexts
from unmt.embeddings.phrases import Phrases
from unmt.embeddings.retrieval import Matrix, unit_rows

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
    basis: Matrix  # [views * pairs, dimensions]

    @classmethod
    def fit(cls, contexts: list[Contexts], associations: list[Matrix], matches: Matches) -> "SharedSpace":
        (x, x_centre), (y, y_centre) = (features(associations[side], matches, side) for side in (0, 1))
        rows, columns = matches.words[:, matches.mutual]
        anchors = x[rows] + y[columns]
        variances, axes = np.linalg.eigh(anchors @ anchors.T)
        kept = np.flatnonzero(variances > 1e-5 * variances[-1])[-_DIMENSIONS:]
        return cls(
            contexts, matches, (x_centre, y_centre), anchors.T @ (axes[:, kept] / variances[kept] ** 0.5)
        )

    def embed(self, side: int, phrases: Phrases, rows: NDArray[np.int64]) -> Matrix:
        """Unit vectors for some phrases of one language."""
        contexts = self.contexts[side]
        vectors = np.empty((len(rows), self.basis.shape[1]), np.float32)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            associations = contexts.associations(
                contexts.count(phrases.starts.take(block), phrases.widths[block])
            )
            described, _ = features(associations, self.matches, side, self.centres[side])
            vectors[start : start + _BLOCK] = unit_rows(described @ self.basis)
        return vectors
