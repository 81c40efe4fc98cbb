"""Candidate translations among an encoder's vectors for two languages, be they of sentences or of words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import offsets_of
from unmt.embeddings.retrieval import Matrix, Search, normalize_rows, unit_rows

NEAREST = 16  # for each vector
_SAMPLE = 20_000  # vectors of each language from which the spread is measured
_SHRINKAGE = 0.1  # times the mean variance, added to that of each axis


class Candidates(NamedTuple):
    pairs: NDArray[np.int64]  # [2, pairs]: rows of the first language, and of the second
    similarities: Matrix  # [pairs]

    @classmethod
    def find(cls, x: Matrix, y: Matrix, search: Search) -> "Candidates":
        """The pairs in which either is among the other's nearest, once the vectors are `language_neutral`."""
        x, y = language_neutral(x, y)
        forward, backward = search(x, y, NEAREST), search(y, x, NEAREST)
        keys = np.append(
            np.arange(len(x))[:, None] * len(y) + forward.indices,
            backward.indices * len(y) + np.arange(len(y))[:, None],
        )
        keys, first = np.unique(keys, return_index=True)
        return cls(np.stack(np.divmod(keys, len(y))), np.append(forward.scores, backward.scores)[first])

    def keep(self, kept: NDArray[np.bool_]) -> "Candidates":
        return Candidates(self.pairs[:, kept], self.similarities[kept])

    def ranks(self, scores: NDArray, side: int) -> NDArray[np.int64]:
        """For each pair, how many others with the same vector on this side come before it by score."""
        order = np.lexsort((-scores, self.pairs[side]))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = (
            np.arange(len(order)) - offsets_of(np.bincount(self.pairs[side]))[self.pairs[side, order]]
        )
        return ranks

    def neighbourhoods(self, k: int) -> NDArray[np.float64]:
        """For each pair, the mean similarity of its two vectors to their k nearest."""
        means = np.zeros(len(self.similarities))
        for side, rows in enumerate(self.pairs):
            near = self.ranks(self.similarities, side) < k
            means += np.bincount(rows, self.similarities * near)[rows] / np.bincount(rows, near)[rows]
        return means / 2


def language_neutral(x: Matrix, y: Matrix) -> tuple[Matrix, Matrix]:
    """Unit vectors without their language's mean, whitened together.

    An encoder's few widest axes tell length, genre or word class, and would drown those that tell meaning.
    """
    x, y = normalize_rows(x), normalize_rows(y)
    sample = np.vstack([side[:: -(-len(side) // _SAMPLE)] for side in (x, y)])
    variances, axes = np.linalg.eigh(sample.T @ sample)
    doubt = _SHRINKAGE + sample.shape[1] / len(sample)  # few vectors say little about the spread
    whitening = (axes / np.sqrt(variances + doubt * variances.mean() + 1e-12)).astype(np.float32)
    return unit_rows(x @ whitening), unit_rows(y @ whitening)
