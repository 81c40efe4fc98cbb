"""From strings to numbers with no Python code for each, as such work holds the GIL and leaves other cores idle."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray


class Numbering(defaultdict[str, int]):
    """Gives each string that is asked for the next number, if it has none yet."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, texts: Iterable[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, texts), np.int32)


def index_of(texts: Iterable[str]) -> dict[str, int]:
    return dict(zip(texts, count()))


def look_up(index: Mapping[str, int], texts: Iterable[str], missing: int = -1) -> NDArray[np.int32]:
    return np.fromiter(map(index.get, texts, repeat(missing)), np.int32)
