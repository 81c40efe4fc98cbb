"""Counts of the words around a word or phrase, in three views: just before it, just after it, and nearby.

The first two tell its part of speech and inflection. The third tells its topic, whatever the word order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.embeddings.retrieval import Matrix

BOUNDARY = -1  # stands between sentences; as an index it is the last column of counts
VIEWS = BEFORE, AFTER, NEARBY = range(3)
_WINDOW = 10
_ADJACENT = 2
_DISCOUNT = 0.1  # frequent contexts say less about meaning

_WEIGHTS = np.zeros((2, _WINDOW, len(VIEWS)), np.float32)  # [left or right, distance - 1, view]
_WEIGHTS[0, :_ADJACENT, BEFORE] = _WEIGHTS[1, :_ADJACENT, AFTER] = 1
_WEIGHTS[:, :, NEARBY] = 1.5 / np.sqrt(np.arange(1, _WINDOW + 1))


def token_stream(sentences: Ragged) -> NDArray[np.int32]:
    """All tokens in a row, with a boundary on either side of each sentence."""
    return np.insert(sentences.values, sentences.offsets, BOUNDARY)


def group_by(keys: NDArray, values: NDArray, groups: int) -> Ragged:
    """Row g holds the values whose key is g, ascending. Keys outside 0..groups - 1 are left out."""
    wanted = (keys >= 0) & (keys < groups)
    keys, values = keys[wanted], values[wanted]
    packed = np.sort(keys.astype(np.int64) << 32 | values)  # several times faster than an argsort
    return Ragged((packed & 0xFFFFFFFF).astype(np.int32), offsets_of(np.bincount(keys, minlength=groups)))


@njit(cache=True, nogil=True)
def _count(
    stream: NDArray, starts: NDArray, offsets: NDArray, widths: NDArray, weights: NDArray, counts: NDArray
) -> None:
    for row in range(len(widths)):
        for i in range(offsets[row], offsets[row + 1]):
            for side in range(2):
                at = starts[i] + side * (widths[row] - 1)
                for distance in range(weights.shape[1]):
                    at += 2 * side - 1
                    word = stream[at]
                    if word < counts.shape[2] - 1:
                        for view in range(weights.shape[2]):
                            counts[row, view, word] += weights[side, distance, view]
                    if word == BOUNDARY:
                        break


@dataclass(frozen=True, eq=False)
class Contexts:
    stream: NDArray[np.int32]  # from `token_stream`, with words numbered from the most frequent down
    size: int  # how many words count as contexts

    def count(self, starts: Ragged, widths: NDArray[np.int64]) -> Matrix:
        """[phrases, views, size + 1], given where each phrase occurs in the stream and how long it is."""
        counts = np.zeros((len(starts), len(VIEWS), self.size + 1))  # float32 stops growing at 2 ** 24
        _count(self.stream, starts.values, starts.offsets, widths, _WEIGHTS, counts)
        return counts.astype(np.float32)

    def count_words(self, words: int) -> Matrix:
        """`count` for the most frequent words."""
        starts = group_by(self.stream, np.arange(len(self.stream), dtype=np.int32), words)
        return self.count(starts, np.ones(words, np.int64))

    @cached_property
    def background(self) -> Matrix:
        """[views, size + 1]: each context's share of all counts."""
        everywhere = np.flatnonzero(self.stream != BOUNDARY).astype(np.int32)
        totals = self.count(Ragged(everywhere, offsets_of([len(everywhere)])), np.ones(1, np.int64))[0] + 1
        return totals / totals.sum(axis=1, keepdims=True)

    def associations(self, counts: Matrix) -> Matrix:
        """PMI, with one added to the observed and the expected count to damp what may be chance.

        Negative values stay: what a word avoids is as telling, and without it most starts fail.
        """
        ratio = (counts + 1) / (counts.sum(axis=2, keepdims=True) * self.background + 1)
        return np.log(ratio, out=ratio) * self.background**-_DISCOUNT
