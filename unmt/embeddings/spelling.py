"""Similarity of spelling, which finds names, loans and cognates. Between two scripts it is simply zero."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of

_ACCENTS = re.compile("[\u0300-\u036f]")  # not the vowel signs of Indic scripts, which are letters
_TELLING = 5  # letters from which a likeness is hardly chance
_LONGEST = 40  # letters compared


def fold(word: str) -> str:
    """A word without its accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word)) or word


def fold_all(words: Sequence[str]) -> list[str]:
    folded = fold("\n".join([*words, ""])).split("\n")[:-1]
    return [plain or word for plain, word in zip(folded, words, strict=True)]


def letters(words: Sequence[str]) -> Ragged:
    """Code points without accents. A symbol is repeated, as the same one is as telling as a long word."""
    spelt = [
        word * _TELLING if len(word) == 1 and not word.isalpha() else plain[:_LONGEST]
        for word, plain in zip(words, fold_all(words), strict=True)
    ]
    points = np.frombuffer(bytearray("".join(spelt), "utf-32-le"), "<i4")
    return Ragged(points, offsets_of(np.fromiter(map(len, spelt), np.int64, len(spelt))))


@njit(cache=True, nogil=True)
def _edit_distances(
    a: NDArray, a_offsets: NDArray, b: NDArray, b_offsets: NDArray, pairs: NDArray, row: NDArray, out: NDArray
) -> None:
    for pair in range(len(out)):
        a_start, b_start = a_offsets[pairs[0, pair]], b_offsets[pairs[1, pair]]
        a_length, b_length = a_offsets[pairs[0, pair] + 1] - a_start, b_offsets[pairs[1, pair] + 1] - b_start
        for j in range(b_length + 1):
            row[j] = j
        for i in range(a_length):
            diagonal, row[0] = row[0], i + 1
            for j in range(b_length):
                replaced = diagonal + (a[a_start + i] != b[b_start + j])
                diagonal = row[j + 1]
                row[j + 1] = min(replaced, min(diagonal, row[j]) + 1)
        out[pair] = row[b_length]


def similarity(a: Ragged, b: Ragged, a_rows: NDArray, b_rows: NDArray) -> NDArray[np.float32]:
    """1 - edit distance / length of the longer word, for pairs of rows of `letters`."""
    pairs, distances = np.stack([a_rows, b_rows]).astype(np.int64), np.empty(len(a_rows), np.int64)
    _edit_distances(
        a.values, a.offsets, b.values, b.offsets, pairs, np.empty(_LONGEST + 1, np.int64), distances
    )
    return (1 - distances / np.maximum(np.maximum(a.lengths[a_rows], b.lengths[b_rows]), 1)).astype(
        np.float32
    )


def kinship(a: Ragged, b: Ragged, a_rows: NDArray, b_rows: NDArray) -> NDArray[np.float32]:
    """From 0 to 1, how far spelling alone suggests a translation. Short words are alike by chance."""
    lengths = np.maximum(a.lengths[a_rows], b.lengths[b_rows])
    alike = np.maximum(similarity(a, b, a_rows, b_rows) - 0.4, 0) / 0.6
    return alike * np.clip((lengths - 2) / (_TELLING - 2), 0, 1).astype(np.float32)
