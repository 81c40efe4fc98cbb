"""Pretraining and unsupervised neural translation: `xlm`, `unmt` and `xlm_unmt`."""

from dataclasses import dataclass
from pathlib import Path

from unmt.data.subwords import POSITIONS
from unmt.errors import UserError
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job, Plan
from unmt.recipes.objectives import FROM_LEXICON, PUBLISHED
from unmt.recipes.phrase_based import WordByWord
from unmt.recipes.sizing import PRETRAINING_SHARE
from unmt.recipes.wiring import Pretrains, Translating, Wiring
from unmt.stages.pieces import PairStage


@dataclass(frozen=True)
class Xlm(Pretrains):
    def plan(self, job: Job) -> Plan:
        wiring = Wiring(job, self)
        pairs = wiring.real(job.parallel) if job.corpora.parallel else ()
        stage = wiring.pretraining(self, 1.0, pairs, objective="mlm")
        if isinstance(stage, Path):
            raise UserError("system.pretrained: set system.pretraining.steps to train it further")
        return Plan(stage)


@dataclass(frozen=True)
class Unmt(Translating):
    lexicon: bool = True  # start from word-by-word translations; false gives the published recipe

    def plan(self, job: Job) -> Plan:
        wiring = Wiring(job, self, published=not self.lexicon)
        first = WordByWord().plan(job) if self.lexicon else None
        pairs = (wiring.synthetic(first.model, self.training) if first else ()) + wiring.real(job.real_pairs)
        planned = FROM_LEXICON if self.lexicon else PUBLISHED
        stage = wiring.translation(
            "unmt", self, planned, 1 - PRETRAINING_SHARE, pairs, self.start(wiring, pairs)
        )
        return Plan(stage, first.lexicons if first else None)

    def start(self, wiring: Wiring, pairs: tuple[PairStage, ...]) -> Stage | Path | None:
        return None


@dataclass(frozen=True)
class XlmUnmt(Unmt, Pretrains):
    def start(self, wiring: Wiring, pairs: tuple[PairStage, ...]) -> Stage | Path:
        if self.lexicon:  # TLM on its synthetic pairs ties the two languages together from the first update
            return wiring.pretraining(self, PRETRAINING_SHARE, pairs)
        return wiring.pretraining(self, 1.0, pairs, stream_tokens=POSITIONS)
