"""Stages that put finished models together in one model folder."""

from collections.abc import Mapping
from dataclasses import dataclass

from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.text import Monolingual
from unmt.translators import folder
from unmt.translators.hybrid import HybridTranslator
from unmt.translators.neural import NeuralTranslator
from unmt.translators.phrase_based import PhraseBasedTranslator
from unmt.translators.pivot import PivotTranslator
from unmt.translators.reranking import explained_share, trust_in


@dataclass(frozen=True)
class HybridModel(Stage):
    neural: Stage
    phrase_based: Stage
    texts: Mapping[str, Monolingual]
    rerank: bool

    name = "hybrid"

    def run(self, work: Workspace) -> Facts:
        neural = NeuralTranslator.load(work.folder_of(self.neural))
        phrase_based = PhraseBasedTranslator.load(work.folder_of(self.phrase_based))
        shares, trust, warnings = {}, {}, []
        for src, tgt in neural.directions if self.rerank else ():
            held_out = Monolingual.held_out(work.folder_of(self.texts[tgt]))
            share = shares[f"{src}-{tgt}"] = round(
                explained_share(neural, phrase_based, held_out, src, tgt), 2
            )
            trust[src] = trust_in(share)
            if not trust[src]:
                warnings.append(
                    f"{src}-{tgt}: the network has learnt too little to help, so the phrase-based model "
                    "translates alone; raise system.training.steps"
                )
        folder.save(HybridTranslator(neural, phrase_based, trust if self.rerank else None), work.output)
        return {"explained_share": shares, "warnings": warnings}


@dataclass(frozen=True)
class PivotModel(Stage):
    first: Stage
    second: Stage

    name = "pivot"

    def run(self, work: Workspace) -> None:
        first, second = (folder.load(work.folder_of(leg)) for leg in (self.first, self.second))
        folder.save(PivotTranslator(first, second), work.output)
