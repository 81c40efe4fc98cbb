"""The stage that back-translates monolingual text with a finished model.

The text is cut into shards of a fixed size, which the ranks take in turn. So the result does not depend on the number
of ranks, memory does not grow with the text, and an interrupted run keeps the shards that it had finished.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice, takewhile
from pathlib import Path

from unmt.atomic import replacing
from unmt.console import progress
from unmt.data.text import read_raw_lines
from unmt.hardware import launched_rank, launched_ranks
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.pieces import PairStage
from unmt.stages.text import Monolingual
from unmt.translators.folder import load

SHARD = 5000  # sentences


@dataclass(frozen=True)
class SyntheticPairs(PairStage):
    """Real target sentences, with any translator's translations of them as the sources."""

    vocabulary: Stage | Path
    src: str
    tgt: str
    translator: Stage
    text: Monolingual
    sentences: int  # at most

    objective = "synthetic"
    version = 3

    @property
    def name(self) -> str:
        return f"synthetic.{self.src}-{self.tgt}.{self.translator.name}"

    def run(self, work: Workspace) -> Facts:
        work.on_every_rank(self.translate_shards)
        shards = takewhile(Path.exists, (_shard(work, number) for number in count()))
        return self.encode(work, (line for path in shards for line in read_raw_lines(path)), self._real(work))

    def translate_shards(self, work: Workspace) -> None:
        """This rank's share."""
        translator, rank = load(work.folder_of(self.translator)), launched_rank() or 0
        real = self._real(work) if rank else iter(progress(self._real(work), self.name))
        shards = enumerate(iter(lambda: list(islice(real, SHARD)), []))
        for number, sentences in islice(shards, rank, None, launched_ranks()):
            if not (path := _shard(work, number)).exists():
                with replacing(path) as file:
                    lines = translator.stream(sentences, self.tgt, self.src)
                    file.writelines(f"{line}\n".encode() for line in lines)

    def _real(self, work: Workspace) -> Iterator[str]:
        return Monolingual.sample(work.folder_of(self.text), self.sentences)


def _shard(work: Workspace, number: int) -> Path:
    return work.scratch / f"{number}.txt"
