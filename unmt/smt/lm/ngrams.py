"""A back-off model as a trie in sorted arrays: what estimators and ARPA files give, and automata are made of.

Word ids 0 to V - 1 are words of the text, whatever they look like. The three markers follow them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)  # a marker's id is V plus this


def pack(high: NDArray, low: NDArray) -> NDArray[np.int64]:
    """Pairs of non-negative 32-bit integers as single integers that sort like the pairs."""
    keys = high.astype(np.int64)
    keys <<= 32
    keys |= low
    return keys


def unpack(keys: NDArray) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order, sorted by context and then word. The first level has a row for every id."""

    contexts: NDArray[np.int32]  # the row of the first n - 1 words in the level below; 0 for unigrams
    words: NDArray[np.int32]  # the last word
    log_probs: NDArray[np.float32]  # natural logarithms, like the back-off weights
    backoffs: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.words)


def spell(levels: list[Level], names: list[str]) -> Iterator[list[str]]:
    """For each level, its n-grams as text, given a name for every word id."""
    texts = names
    yield texts
    for level in levels[1:]:
        pairs = zip(level.contexts.tolist(), level.words.tolist(), strict=True)
        texts = [f"{texts[context]} {names[word]}" for context, word in pairs]
        yield texts
