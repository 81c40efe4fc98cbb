"""`system=xlm_classifier`: a language model fine-tuned to label text in one language, for use in the others."""

from dataclasses import dataclass, replace
from pathlib import Path

from unmt.corpora.files import Corpora
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.options import Overrides, choose, planned_overrides_of
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Facts, Stage
from unmt.recipes.base import Job, Plan
from unmt.recipes.fine_tuning import fine_tuning
from unmt.recipes.labelled import LabelledCorpora, labelled_corpora
from unmt.recipes.phrase_based import WordByWord
from unmt.recipes.pretrained import find_encoder
from unmt.recipes.sizing import PIECES_PER_WORD
from unmt.recipes.sources import Source
from unmt.recipes.wiring import Pretrains, Wiring
from unmt.stages.classification import Classification
from unmt.stages.examples import ExamplePieces
from unmt.systems.optimization import Optimization

PRETRAINING_LENGTH = 0.5  # in default runs
BATCH, PASSES, MIN_STEPS = 32, 3, 100  # examples per update, and the length: BERT's recipe
HUB_RATE = 0.3  # of the rate that a hub model was pretrained with


@dataclass(frozen=True)
class XlmClassifier(Pretrains):
    lexicon: bool = True  # when pretraining from nothing, tie the languages together as xlm_unmt does
    training: Overrides = planned_overrides_of(Optimization)

    def corpora(self, source: Source, cache: Cache) -> Corpora:
        return labelled_corpora(source, cache)

    def plan(self, job: Job) -> Plan:
        assert isinstance(job.corpora, LabelledCorpora)
        start, shape, lexicons = self._encoder(job)
        stage = Classification(
            hardware=job.hardware.resolved(),
            precision=job.hardware.precision,
            vocabulary=start,
            pieces={},
            pairs=(),
            start=start,
            architecture=replace(shape, decoder_layers=0),
            optimization=self._optimization(shape, job.corpora.built.facts),
            seed=job.seed,
            encoded=ExamplePieces(start, job.corpora.examples),
        )
        return Plan(stage, lexicons)

    def _encoder(self, job: Job) -> tuple[Stage | Path, Architecture, Stage | None]:
        """The language model, its shape, and the lexicons that helped to train it."""
        if self.pretrained and self.pretraining.get("steps") is None:
            found = find_encoder(job, self.pretrained, self.subwords)
            return found.folder, choose(Architecture, "model", job.model, **found.shape), None
        if len(job.texts) < 2:
            raise UserError(
                "pretraining needs data.tgt, data.mono_src and data.mono_tgt; "
                "system.pretrained with no system.pretraining.steps needs none"
            )
        wiring = Wiring(job, self)
        first = WordByWord().plan(job) if self.lexicon and not self.pretrained else None
        pairs = wiring.synthetic(first.model, self.pretraining) if first else ()
        stage = wiring.pretraining(self, PRETRAINING_LENGTH, pairs)
        assert isinstance(wiring.shape, Architecture)
        return stage, wiring.shape, first.lexicons if first else None

    def _optimization(self, shape: Architecture, examples: Facts) -> Optimization:
        total = PIECES_PER_WORD * examples["words"] + 3 * examples["examples"]  # with the special tokens
        planned = fine_tuning(shape) | {
            "tokens": round(BATCH * total / examples["examples"]),
            "validations": 4,
        }
        if shape.bert:
            planned["learning_rate"] = round(HUB_RATE * planned["learning_rate"], 7)
        tokens = choose(Optimization, "system.training", self.training, steps=1, **planned).tokens
        steps = max(MIN_STEPS, round(PASSES * total / tokens))
        return choose(Optimization, "system.training", self.training, steps=steps, **planned)
