"""Stages that give sentence pairs as text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from unmt.console import progress
from unmt.corpora.files import Files, aligned_in, aligned_rows, write_aligned
from unmt.corpora.parallel import training_pairs
from unmt.corpora.references import References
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
