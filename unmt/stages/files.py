"""Stages that make the text files that a run starts from."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from unmt.corpora import demo
from unmt.corpora.files import Files, read_aligned
from unmt.data.text import (
    Encoding,
    read_lines,
    read_raw_lines,
    refuse_utf8,
    write_lines,
)
from unmt.pipeline.stage import Stage, Workspace


@dataclass(frozen=True)
class Utf8Copy(Stage):
    """A user's file in another encoding as UTF-8, which is all that later stages read."""

    file: Path
    encoding: Encoding
    filename: str  # the original's without compression, so that later messages still name it

    @property
    def name(self) -> str:
        return f"utf8.{self.filename}"

    def run(self, work: Workspace) -> None:
        refuse_utf8(self.file, self.encoding)
        write_lines(work.output / self.filename, read_raw_lines(self.file, self.encoding))


@dataclass(frozen=True)
class DisjointHalves(Stage):
    """Two monolingual files, `mono.LANGUAGE`, that share no line of a parallel corpus.

    With a pivot language, `pivot.LANGUAGE` has that half's lines in the pivot.
    """

    parallel: Files
    seed: int
    pivot: Path | None = None

    name = "halves"

    def run(self, work: Workspace) -> None:
        sides = read_aligned(self.parallel)
        order = np.random.default_rng(self.seed).permutation(len(next(iter(sides.values()))))
        for language, half in zip(sorted(sides), np.array_split(order, 2), strict=True):
            write_lines(work.output / f"mono.{language}", (sides[language][i] for i in half))
            if self.pivot:
                lines = list(read_lines(self.pivot))
                write_lines(work.output / f"pivot.{language}", (lines[i] for i in half))


@dataclass(frozen=True)
class DemoText(Stage):
    """The synthetic corpus as `SET.LANGUAGE`. No two sets, and no two monolingual files, share a sentence pair."""

    sentences: int
    seed: int

    name = "demo"

    def run(self, work: Workspace) -> None:
        sizes = {"test": 300, "valid": 100, "parallel": self.sentences}
        text = demo.generate(sum(sizes.values()) + len(demo.LANGUAGES) * self.sentences, self.seed)
        for number, language in enumerate(demo.LANGUAGES):
            lines = iter(text[language])
            for name, size in sizes.items():
                write_lines(work.output / f"{name}.{language}", islice(lines, size))
            own = islice(lines, number * self.sentences, (number + 1) * self.sentences)
            write_lines(work.output / f"mono.{language}", own)
