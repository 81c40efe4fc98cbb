"""Pretraining and unsupervised neural translation: `xlm`, `unmt` and `xlm_unmt`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from unmt.errors import UserError
from unmt.models.architecture import GruArchitecture
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job, Plan
from unmt.recipes.objectives import FROM_LEXICON, WITHOUT_LEXICON
from unmt.recipes.phrase_based import WordByWord
from unmt.recipes.sizing import PRETRAINING_SHARE
from unmt.recipes.wiring import EmbeddingKind, Pretrains, Translating, Wiring
from unmt.stages.neural import Pretraining, Sides, Start
from unmt.stages.pieces import PairStage

Origin = Literal["random", "embeddings", "clm", "mlm"]


@dataclass(frozen=True)
class Xlm(Pretrains):
    def plan(self, job: Job) -> Plan:
        wiring = Wiring(job, self)
        pairs = wiring.real(job.parallel) if job.corpora.parallel else ()
        stage = wiring.pretraining(self, 1.0, pairs, objective="mlm")
        if stage is wiring.earlier or isinstance(stage, Path):
            raise UserError("system.pretrained: set system.pretraining.steps to train it further")
        return Plan(stage)


@dataclass(frozen=True)
class Unmt(Translating):
    lexicon: bool = True  # start from word-by-word translations; false gives the published recipe
    encoder: Origin | None = None  # what each starts from; None leaves it to the system
    decoder: Origin | None = None
    embeddings: EmbeddingKind | None = None  # see Wiring.embeddings

    def plan(self, job: Job) -> Plan:
        wiring = Wiring(job, self)
        first = WordByWord().plan(job) if self.lexicon else None
        if first:
            pairs = wiring.synthetic(first.model, self.training) + wiring.real(job.real_pairs)
        else:
            pairs = wiring.real(job.pairs_and_entries)
        embeddings = wiring.embeddings(pairs, self.embeddings)
        starts: dict[Origin | None, Start] = {
            "random": None,
            "embeddings": embeddings or wiring.embeddings(pairs, "fasttext"),
        }
        encoder, decoder = (
            starts[origin] if origin in starts else self.start(wiring, pairs, embeddings, origin)
            for origin in (self.encoder, self.decoder)
        )
        planned = FROM_LEXICON if self.lexicon else WITHOUT_LEXICON
        stage = wiring.translation("unmt", self, planned, 1 - PRETRAINING_SHARE, pairs)
        stage = replace(stage, start=encoder if encoder == decoder else Sides(encoder, decoder))

        shape = stage.architecture
        if isinstance(shape, GruArchitecture):
            if encoder is None and job.model.get("frozen_embeddings") is None:
                shape = replace(shape, frozen_embeddings=False)
        elif encoder != decoder:
            if job.model.get("shared_embeddings"):
                raise UserError("model.shared_embeddings=true, but system.encoder and system.decoder differ")
            shape = replace(shape, shared_embeddings=False)
        return Plan(replace(stage, architecture=shape), first.lexicons if first else None)

    def start(
        self, wiring: Wiring, pairs: tuple[PairStage, ...], embeddings: Stage | None, origin: Origin | None
    ) -> Start:
        """Of a side that names a language model, or nothing."""
        if origin:
            raise UserError(f"an encoder or decoder that starts from {origin} needs system=xlm_unmt")
        return embeddings


@dataclass(frozen=True)
class XlmUnmt(Unmt, Pretrains):
    """A side that is left to the system starts from `pretrained`, or from the objective of `language_model`."""

    def start(
        self, wiring: Wiring, pairs: tuple[PairStage, ...], embeddings: Stage | None, origin: Origin | None
    ) -> Start:
        recipe = self
        if origin:
            if self.pretrained and self.pretraining.get("steps") is None:
                raise UserError(
                    f"leave system.encoder or system.decoder unset, not {origin}, to start it from system.pretrained"
                )
            given = self.language_model.get("objective")
            objective = "clm" if origin == "clm" else None if given == "clm" else given
            recipe = replace(self, language_model=self.language_model | {"objective": objective})
        # TLM on the synthetic pairs ties the two languages together from the first update, so little is needed.
        share = PRETRAINING_SHARE if self.lexicon else 1.0
        stage = wiring.pretraining(recipe, share, pairs, embeddings)
        if isinstance(stage, Pretraining) and stage.objectives.objective == "clm":
            return replace(stage, label="xlm.clm")  # the other side may have a masked one
        return stage
