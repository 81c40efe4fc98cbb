"""Vectors of words and phrases, and word2vec's text format, in which a space inside a phrase is `&#32;`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from unmt.data.numbering import index_of
from unmt.data.text import normalize, read_raw_lines, write_lines
from unmt.data.words import lower
from unmt.embeddings.retrieval import Matrix
from unmt.errors import UserError

SPACE = "&#32;"


@dataclass(frozen=True, eq=False)
class Vectors:
    phrases: list[str]  # tokens joined by spaces; the single words among them go from the most frequent down
    matrix: Matrix  # [phrases, dimension]

    @cached_property
    def index(self) -> dict[str, int]:
        return index_of(self.phrases)

    def take(self, rows: list[int]) -> "Vectors":
        return Vectors([self.phrases[row] for row in rows], self.matrix[rows])

    def single_words(self) -> "Vectors":
        return self.take([row for row, phrase in enumerate(self.phrases) if " " not in phrase])

    def lower_cased(self) -> "Vectors":
        """Spelt as word models see text. Of the phrases that then coincide, the first keeps its vector."""
        rows: dict[str, int] = {}
        for row, phrase in enumerate(self.phrases):
            rows.setdefault(lower(normalize(phrase) or phrase), row)
        return Vectors(list(rows), self.matrix[list(rows.values())])


def write_vectors(vectors: Vectors, path: Path) -> None:
    rows, dimension = vectors.matrix.shape
    numbers = " %.9g" * dimension  # nine digits bring a float32 back exactly
    lines = (
        phrase.replace(" ", SPACE) + numbers % tuple(vector.tolist())
        for phrase, vector in zip(vectors.phrases, vectors.matrix, strict=True)
    )
    write_lines(path, chain([f"{rows} {dimension}"], lines))


def read_vectors(path: Path, limit: int | None = None) -> Vectors:
    """The first `limit` vectors of a text file, with or without the header line `COUNT DIMENSION`."""
    entries = list(islice(_read_entries(path), limit))
    if not entries:
        raise UserError(f"{path}: no vectors")
    return Vectors([phrase for phrase, _ in entries], np.stack([vector for _, vector in entries]))


def _read_entries(path: Path) -> Iterator[tuple[str, Matrix]]:
    declared, dimension, count = 0, 0, 0
    for number, line in enumerate(read_raw_lines(path), 1):
        if not line.strip():
            continue
        word, _, rest = line.replace("\t", " ").partition(" ")  # other white space can be part of a word
        fields = rest.split()
        if not dimension and len(fields) == 1 and word.isdecimal() and fields[0].isdecimal():
            declared, dimension = int(word), int(fields[0])
            continue
        dimension = dimension or len(fields)
        if len(fields) != dimension or not fields:
            problem = f"expected a word and {dimension or 'some'} numbers, found {len(fields)} after {word!r}"
            raise UserError(f"{path}, line {number}: {problem}")
        try:
            vector = np.array(fields, np.float32)
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
        if not np.isfinite(vector).all():
            raise UserError(f"{path}, line {number}: a value is infinite or not a number")
        count += 1
        yield word.replace(SPACE, " "), vector
    if count < declared:
        raise UserError(f"{path}: the header declares {declared} vectors, but the file ends after {count}")
