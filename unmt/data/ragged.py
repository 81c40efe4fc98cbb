"""Rows of integers of differing length (sentences, phrases) in two flat arrays that load by memory map."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def load_array(path: Path) -> NDArray:
    """A .npy file by memory map. Copy-on-write, as Numba compiles a second time for read-only arrays."""
    return np.asarray(np.load(path, mmap_mode="c"))


@dataclass(frozen=True, eq=False)
class Ragged:
    values: NDArray[np.int32]
    offsets: NDArray[np.int64]  # row i is values[offsets[i]:offsets[i + 1]]

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int] | NDArray]) -> "Ragged":
        values, offsets = array("i"), array("q", [0])
        for row in rows:
            values.extend(row)
            offsets.append(len(values))
        return cls(np.frombuffer(values, np.int32), np.frombuffer(offsets, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    @classmethod
    def load(cls, prefix: Path) -> "Ragged":
        return cls(load_array(Path(f"{prefix}.values.npy")), load_array(Path(f"{prefix}.offsets.npy")))

    def save(self, prefix: Path) -> None:
        np.save(f"{prefix}.values.npy", self.values)
        np.save(f"{prefix}.offsets.npy", self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[np.int32]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        return (self[row] for row in range(len(self)))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def row_ids(self) -> NDArray[np.int64]:
        """For each value, the row it belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def positions(self) -> NDArray[np.int64]:
        """For each value, its place in its row."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def take(self, rows: ArrayLike) -> "Ragged":
        rows = np.asarray(rows, np.int64)
        return self.spans(self.offsets[rows], self.offsets[rows + 1])

    def spans(self, starts: NDArray[np.integer], stops: NDArray[np.integer]) -> "Ragged":
        """The rows values[start:stop]."""
        offsets, filled = offsets_of(stops - starts), starts < stops
        steps = np.ones(offsets[-1], np.int64)  # from each place to the next; `np.repeat` would hold the GIL
        steps[offsets[:-1][filled]] = starts[filled] - np.append(0, stops[filled] - 1)[:-1]
        return Ragged(self.values[np.cumsum(steps, out=steps)], offsets)

    def keep(self, mask: NDArray[np.bool_]) -> "Ragged":
        """The same rows, with only the values where `mask` is true."""
        return Ragged(self.values[mask], offsets_of(mask)[self.offsets])

    def prepended(self, value: int) -> "Ragged":
        return Ragged(np.insert(self.values, self.offsets[:-1], value), offsets_of(self.lengths + 1))

    def appended(self, value: int) -> "Ragged":
        return Ragged(np.insert(self.values, self.offsets[1:], value), offsets_of(self.lengths + 1))
