"""The stage that back-translates monolingual text with a finished model."""

from dataclasses import dataclass
from pathlib import Path

from unmt.console import progress
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.pieces import PairStage
from unmt.stages.text import Monolingual
from unmt.translators.folder import load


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

    @property
    def name(self) -> str:
        return f"synthetic.{self.src}-{self.tgt}.{self.translator.name}"

    def run(self, work: Workspace) -> Facts:
        real = list(Monolingual.sample(work.folder_of(self.text), self.sentences))
        translations = load(work.folder_of(self.translator)).stream(real, self.tgt, self.src)
        return self.encode(work, progress(translations, self.name, len(real)), real)
