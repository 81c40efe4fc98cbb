"""Reading large tables of words and numbers, such as ARPA files and phrase tables, a block of lines at a time.

Only spaces and tabs part tokens: other white space, such as U+00A0, can be in a word. Tokens are known by 64-bit
hashes, whose collisions are too rare to matter, so that a string is made only once for each distinct word.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.text import read_blocks

_TAB, _LF, _SPACE, _BAR, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n |+-.09e"
_POWERS = 10.0 ** np.arange(100)
_SEED, _MULTIPLIER = np.uint64(0x6A09E667F3BCC908), np.uint64(0x2545F4914F6CDD1D)  # unsigned, to wrap around


@njit(cache=True, nogil=True)
def _tokenize(text: NDArray, bounds: NDArray, offsets: NDArray) -> None:
    """Fill [columns, tokens, 2] and [columns, lines + 1]."""
    at, columns = 0, len(offsets)
    for line in range(offsets.shape[1] - 1):
        for column in range(columns):
            count, start = offsets[column, line], at
            while True:
                byte = text[at]
                bars = byte == _BAR and columns > 1 and text[at + 1] == _BAR and text[at + 2] == _BAR
                if bars or (byte <= _SPACE and byte in (_SPACE, _TAB, _LF)):
                    if start < at:
                        bounds[column, count, 0], bounds[column, count, 1] = start, at
                        count += 1
                    if bars or byte == _LF:
                        break
                    start = at + 1
                at += 1
            offsets[column, line + 1] = count
            at += 3 * bars
        while text[at] != _LF:
            at += 1
        at += 1


@njit(cache=True, nogil=True)
def _hash(text: NDArray, bounds: NDArray, hashes: NDArray) -> None:
    for token in range(len(hashes)):
        key = _SEED
        for at in range(bounds[token, 0], bounds[token, 1]):
            key = (key ^ np.uint64(text[at])) * _MULTIPLIER
            key ^= key >> np.uint64(32)
        hashes[token] = key


@njit(cache=True, nogil=True)
def _parse_decimals(text: NDArray, bounds: NDArray, powers: NDArray, values: NDArray) -> None:
    """Numbers such as -1.5e-07. Any other token leaves its value as it is."""
    for token in range(len(values)):
        at, stop = np.int64(bounds[token, 0]), bounds[token, 1]
        negative = text[at] == _MINUS
        at += negative
        mantissa, digits, point = 0, 0, -1
        while _ZERO <= text[at] <= _NINE or (text[at] == _POINT and point < 0):
            if text[at] == _POINT:
                point = digits
            else:
                mantissa, digits = 10 * mantissa + (text[at] - _ZERO), digits + 1
            at += 1
        exponent = point - digits if point >= 0 else 0
        if at + 4 == stop and text[at] == _E and (text[at + 1] == _MINUS or text[at + 1] == _PLUS):
            tens, ones = text[at + 2] - _ZERO, text[at + 3] - _ZERO
            if 0 <= tens < 8 and 0 <= ones <= 9:
                exponent += (10 * tens + ones) * (-1 if text[at + 1] == _MINUS else 1)
                at += 4
        if at == stop and 0 < digits <= 18:
            value = mantissa / powers[-exponent] if exponent < 0 else mantissa * powers[exponent]
            values[token] = -value if negative else value


@dataclass(frozen=True, eq=False)
class Tokens:
    text: NDArray[np.uint8]
    bounds: NDArray[np.int32]  # [tokens, 2]: start and stop in `text`

    def take(self, which: NDArray) -> "Tokens":
        return Tokens(self.text, self.bounds.take(which, axis=0))

    @property
    def initials(self) -> NDArray[np.uint8]:
        return self.text[self.bounds[:, 0]]

    def strings(self) -> list[str]:
        text = self.text.data
        return [str(text[start:stop], "utf-8") for start, stop in self.bounds.tolist()]

    @cached_property
    def hashes(self) -> NDArray[np.int64]:
        hashes = np.empty(len(self.bounds), np.int64)
        _hash(self.text, self.bounds, hashes)
        return hashes

    def numbers(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """What `float` makes of each token, and whether it makes anything."""
        values = np.full(len(self.bounds), np.nan)
        _parse_decimals(self.text, self.bounds, _POWERS, values)
        valid = ~np.isnan(values)
        unusual = np.flatnonzero(~valid)
        for place, token in zip(unusual.tolist(), self.take(unusual).strings(), strict=True):
            with suppress(ValueError):
                values[place], valid[place] = float(token), True
        return values, valid


class Column(NamedTuple):
    """Of some lines of a file."""

    tokens: Tokens
    offsets: NDArray[np.int64]  # line i has the tokens offsets[i]:offsets[i + 1]
    first_line: int  # its number in the file, from 1


def read_columns(path: Path, columns: int) -> Iterator[list[Column]]:
    """Several columns are parted by `|||`. Those that a line lacks are empty, and any further ones are ignored."""
    first_line = 1
    for block in read_blocks(path):
        text = np.frombuffer(block, np.uint8)
        lines = int(np.count_nonzero(text == _LF))
        bounds, offsets = (
            np.empty((columns, len(text) // 2, 2), np.int32),
            np.zeros((columns, lines + 1), np.int64),
        )
        _tokenize(text, bounds, offsets)
        yield [
            Column(Tokens(text, bounds[i, : offsets[i, -1]]), offsets[i], first_line) for i in range(columns)
        ]
        first_line += lines


@njit(cache=True, nogil=True)
def _number(hashes: NDArray, slots: NDArray, known: NDArray, count: int, ids: NDArray) -> None:
    """Open addressing: a slot holds an id or -1, and `known` has the hashes of the `count` ids so far."""
    for token in range(len(hashes)):
        slot = hashes[token] & (len(slots) - 1)
        while slots[slot] >= 0 and known[slots[slot]] != hashes[token]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], known[count] = count, hashes[token]
            count += 1
        ids[token] = slots[slot]


class Numbering:
    """Gives the next id to each new word."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._slots, self._known = np.zeros(0, np.int32), np.zeros(0, np.int64)

    def ids(self, tokens: Tokens) -> NDArray[np.int32]:
        count, ids = len(self.words), np.empty(len(tokens.bounds), np.int32)
        if count + len(ids) > len(self._known):
            hashes, room = self._known[:count], 1 << (count + len(ids)).bit_length()
            self._slots, self._known = np.full(2 * room, -1, np.int32), np.empty(room, np.int64)
            _number(hashes, self._slots, self._known, 0, np.empty(count, np.int32))
        _number(tokens.hashes, self._slots, self._known, count, ids)
        new = np.flatnonzero(ids >= count)
        self.words += tokens.take(new[np.unique(ids[new], return_index=True)[1]]).strings()
        return ids
