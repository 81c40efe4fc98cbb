"""Stages that put finished models together in one model folder."""

from dataclasses import dataclass

from unmt.pipeline.stage import Stage, Workspace
from unmt.translators import folder
from unmt.translators.hybrid import HybridTranslator
from unmt.translators.neural import NeuralTranslator
from unmt.translators.phrase_based import PhraseBasedTranslator
from unmt.translators.pivot import PivotTranslator


@dataclass(frozen=True)
class HybridModel(Stage):
    neural: Stage
    phrase_based: Stage
    rerank: bool

    name = "hybrid"

    def run(self, work: Workspace) -> None:
        neural = NeuralTranslator.load(work.folder_of(self.neural))
        phrase_based = PhraseBasedTranslator.load(work.folder_of(self.phrase_based))
        folder.save(HybridTranslator(neural, phrase_based, self.rerank), work.output)


@dataclass(frozen=True)
class PivotModel(Stage):
    first: Stage
    second: Stage

    name = "pivot"

    def run(self, work: Workspace) -> None:
        first, second = (folder.load(work.folder_of(leg)) for leg in (self.first, self.second))
        folder.save(PivotTranslator(first, second), work.output)
