"""Token-budget batches. A training batch is a function of its seed and number alone, so runs resume exactly."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged

POOL = 32  # batches whose sentences are sorted by length together, to keep padding low


class BatchSampler:
    """Endless shuffled passes over a corpus in batches of about `tokens` tokens, in constant memory."""

    def __init__(self, corpus: Ragged, tokens: int, seed: tuple[int, ...], min_rows: int = 1) -> None:
        self.corpus, self.seed, self.min_rows = corpus, seed, min_rows
        mean_length = len(corpus.values) / len(corpus) + 1
        self.pool_size = POOL * max(min_rows, round(tokens / mean_length))
        self._pool: tuple[int, list[NDArray[np.int64]]] = (-1, [])

    def __getitem__(self, number: int) -> NDArray[np.int64]:
        """The rows of one batch."""
        pool, place = divmod(number, POOL)
        if self._pool[0] != pool:
            self._pool = (pool, self._batches(pool))
        return self._pool[1][place]

    def _batches(self, pool: int) -> list[NDArray[np.int64]]:
        rng = np.random.default_rng([*self.seed, 0, pool])
        epochs, places = np.divmod(pool * self.pool_size + np.arange(self.pool_size), len(self.corpus))
        rows = np.concatenate([self._permute(places[epochs == e], e) for e in np.unique(epochs)])
        lengths = self.corpus.offsets[rows + 1] - self.corpus.offsets[rows] + 1
        order = np.lexsort((rng.random(len(rows)), lengths))
        total = np.cumsum(lengths[order])
        cuts = np.searchsorted(total, total[-1] * np.arange(POOL + 1) / POOL, side="right")
        for i in range(POOL - 1, 0, -1):  # the longest sentences may need more than their share
            cuts[i] = min(cuts[i], cuts[i + 1] - self.min_rows)
        cuts = np.maximum(cuts, np.arange(POOL + 1) * self.min_rows)
        return [rows[order[cuts[i] : cuts[i + 1]]] for i in rng.permutation(POOL)]

    def _permute(self, places: NDArray[np.int64], epoch: int) -> NDArray[np.int64]:
        """An affine permutation per epoch, which needs no table of the corpus's size."""
        size = len(self.corpus)
        rng = np.random.default_rng([*self.seed, 1, epoch])
        stride = int(rng.integers(size // 4, size - size // 4))
        while math.gcd(stride, size) != 1:
            stride += 1
        return (places * stride + rng.integers(size)) % size


def batches_by_length(lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Every row once, longest first, in batches of at most `tokens` with padding (or of one row)."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, tokens // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
