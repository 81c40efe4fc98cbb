"""Stages that give sentence pairs as text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from unmt.console import progress
from unmt.corpora.files import Files, aligned_in, aligned_rows, write_aligned
from unmt.corpora.parallel import training_pairs
from unmt.corpora.references import References
from unmt.data.text import read_lines, write_lines
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.text import Monolingual


class PairedText(Stage):
    """Writes real sentence pairs as `text.LANGUAGE`."""

    def written(self, work: Workspace) -> Files:
        return aligned_in(work.folder_of(self))


@dataclass(frozen=True)
class ParallelText(PairedText):
    """Sentence pairs with text on both sides, and no validation, test or held-out sentence on either."""

    files: Files
    excluded: tuple[Path, ...]
    texts: Mapping[str, Monolingual]  # for their held-out sentences

    version = 3

    @property
    def name(self) -> str:
        return f"parallel.{'+'.join(self.files)}"

    @property
    def supervision(self) -> str:
        return f"parallel text ({'-'.join(self.files)})"

    def run(self, work: Workspace) -> Facts:
        held_out = {s for stage in self.texts.values() for s in Monolingual.held_out(work.folder_of(stage))}
        dropped: Counter[str] = Counter()
        lines = progress(aligned_rows(self.files), self.name)
        pairs = training_pairs(lines, References.of(self.excluded), held_out, dropped)
        kept = write_aligned(work.output, self.files, pairs)
        if not kept:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
            names = " and ".join(map(str, self.files.values()))
            raise UserError(f"{names} have no pair to train on, only {reasons}")
        return {"pairs": kept, "dropped": dict(dropped)}


@dataclass(frozen=True)
class PairSample(Stage):
    """Random pairs as `text.LANGUAGE`. With the same seed, a larger sample holds every smaller one."""

    files: Files
    size: int
    seed: int

    name = "pair_sample"

    def run(self, work: Workspace) -> None:
        rows = np.flatnonzero([all(pair) for pair in aligned_rows(self.files)])
        if self.size > len(rows):
            raise UserError(f"supervision.pairs={self.size}, but data.parallel has {len(rows):,} pairs")
        chosen = set(np.random.default_rng(self.seed).permutation(rows)[: self.size].tolist())
        for language, path in self.files.items():
            lines = (line for number, line in enumerate(read_lines(path)) if number in chosen)
            write_lines(work.output / f"text.{language}", lines)


@dataclass(frozen=True)
class SampledText(ParallelText):
    """Parallel text whose files are those of a `PairSample`."""

    size: int

    @property
    def supervision(self) -> str:
        return f"{self.size} pairs of {super().supervision}"


@dataclass(frozen=True)
class JoinedPairs(PairedText):
    parts: tuple[PairedText, ...]

    @property
    def name(self) -> str:
        return "+".join(part.name for part in self.parts)

    def run(self, work: Workspace) -> None:
        files = [part.written(work) for part in self.parts]
        for language, path in files[0].items():
            write_lines(work.output / path.name, chain(*(read_lines(part[language]) for part in files)))
