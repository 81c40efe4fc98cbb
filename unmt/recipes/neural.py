"""The neural systems: `xlm`, `unmt` and `xlm_unmt`."""

from dataclasses import asdict, dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Annotated

from annotated_types import Ge

from unmt.data.lm_stream import LmObjectives
from unmt.data.subwords import POSITIONS
from unmt.data.translation_stream import TranslationObjectives
from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.options import Overrides, choose, overrides_of
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job, Plan, Recipe
from unmt.recipes.phrase_based import WordByWord
from unmt.recipes.sizing import PIECES_PER_WORD, PRETRAINING_SHARE, Sizing
from unmt.stages.neural import Pretraining, Translation
from unmt.stages.pieces import (
    JointVocabulary,
    PairStage,
    ParallelPairs,
    Pieces,
    PieceTranslations,
    SyntheticPairs,
)
from unmt.systems.optimization import Optimization
from unmt.translators.folder import kind_of

MAX_SYNTHETIC = 1_000_000  # sentences per language

# Lample and Conneau (2019): denoising and back-translation alternate, and denoising fades out.
PUBLISHED = {
    "synthetic_share": [(0, 0)],
    "denoising_share": [(0, 0.5)],
    "denoising_weight": [(0, 1), (1 / 3, 0.1), (1, 0)],
    "word_shuffle": 3,
    "word_drop": 0.1,
    "word_blank": 0.1,
    "label_smoothing": 0,
    "noisy_sources": False,
    "own_pieces_only": False,
}
# Ours: learn to undo the word-by-word translations, then move to the model's own.
FROM_LEXICON = {
    "synthetic_share": [(0.25, 1), (0.5, 0.25)],
    "denoising_share": [(0, 0)],
    "denoising_weight": [(0, 1)],
    "word_shuffle": 3,
    "word_drop": 0.05,
    "word_blank": 0.05,
    "label_smoothing": 0.1,
    "noisy_sources": True,
    "own_pieces_only": True,
}


class _Neural:
    """The vocabulary, encoded text and sizes that the gradient stages of one job share."""

    def __init__(self, job: Job, subwords: int | None, pretrained: Path | None, published: bool) -> None:
        self.job, self.published = job, published
        self.hardware = job.hardware.resolved()
        self.sizing = Sizing(job.size, self.hardware)
        planned: Overrides = self.sizing.architecture | {"pre_norm": not published}
        if published:
            planned |= {"decoder_layers": planned["encoder_layers"]}
        if pretrained:
            self.vocabulary: Stage | Path = pretrained
            subwords, inherited = self._inherit(pretrained, subwords)
            planned = inherited | {
                "decoder_layers": min(planned["decoder_layers"], inherited["encoder_layers"])
            }
        else:
            subwords = subwords or self.sizing.vocabulary
            self.vocabulary = JointVocabulary(job.texts, subwords)
        self.shape = choose(Architecture, "model", job.model, **planned)
        self.tokens = self.sizing.training_tokens(self.shape, subwords)
        self.pieces = {
            language: Pieces(self.vocabulary, text, language) for language, text in job.texts.items()
        }

    def _inherit(self, folder: Path, subwords: int | None) -> tuple[int, Overrides]:
        if kind_of(folder) != "language_model":
            raise UserError(f"system.pretrained: {folder} is not a pretrained language model (system=xlm)")
        vocabulary, shape = Vocabulary.load(folder), asdict(Architecture.load(folder))
        if vocabulary.languages != list(self.job.texts):
            raise UserError(f"system.pretrained: {folder} knows {' and '.join(vocabulary.languages)} only")
        fixed = [
            (f"model.{name}", self.job.model.get(name), shape[name])
            for name in shape
            if name not in ("decoder_layers", "dropout")
        ]
        for setting, given, value in [*fixed, ("system.subwords", subwords, len(vocabulary.subwords))]:
            if given not in (None, value):
                raise UserError(f"{setting}={given}, but the pretrained model has {value}")
        return len(vocabulary.subwords), shape

    def _optimization(self, name: str, given: Overrides, share: float) -> Optimization:
        planned = self.sizing.optimization(self.shape, self.tokens, share, self.published)
        first = choose(Optimization, name, given, **planned)
        # The same amount of text, whatever batch size the user gave.
        steps = max(1, round(planned["steps"] * planned["tokens"] / first.tokens))
        return choose(Optimization, name, given, **planned | {"steps": steps})

    def synthetic(self, translator: Stage) -> tuple[PairStage, ...]:
        size = self.job.size
        sentences = min(
            MAX_SYNTHETIC, max(20_000, round(self.tokens * size.sentences / size.words / PIECES_PER_WORD / 4))
        )
        return tuple(
            SyntheticPairs(self.vocabulary, src, tgt, translator, self.job.texts[tgt], sentences)
            for src, tgt in permutations(self.job.texts, 2)
        )

    def pretraining(
        self,
        name: str,
        given: Overrides,
        share: float,
        objectives: LmObjectives,
        pairs: tuple[PairStage, ...],
    ) -> Pretraining:
        if objectives.objective != "mlm_tlm":
            pairs = ()
        elif not pairs:
            raise UserError(
                "mlm_tlm needs sentence pairs: data.parallel for system=xlm, the lexicon for xlm_unmt"
            )
        shape, optimization = replace(self.shape, decoder_layers=0), self._optimization(name, given, share)
        return Pretraining(
            self.hardware,
            self.job.hardware.precision,
            self.vocabulary,
            self.pieces,
            pairs,
            PieceTranslations(pairs) if pairs else None,
            shape,
            optimization,
            self.job.seed,
            objectives,
        )

    def translation(
        self, recipe: "Unmt", pairs: tuple[PairStage, ...], pretrained: Stage | Path | None
    ) -> Translation:
        planned = PUBLISHED if self.published else FROM_LEXICON
        objectives = choose(TranslationObjectives, "system.objectives", recipe.objectives, **planned)
        objectives.check(has_synthetic=bool(pairs))
        if not self.shape.decoder_layers:
            raise UserError("model.decoder_layers=0: a translator needs a decoder")
        return Translation(
            self.hardware,
            self.job.hardware.precision,
            self.vocabulary,
            self.pieces,
            pairs,
            PieceTranslations(pairs) if pairs and not pretrained else None,
            self.shape,
            self._optimization("system.training", recipe.training, 1 - PRETRAINING_SHARE),
            self.job.seed,
            objectives,
            pretrained,
            self.job.texts,
            self.job.corpora.valid,
        )


@dataclass(frozen=True)
class Xlm(Recipe):
    subwords: Annotated[int, Ge(300)] | None = None
    language_model: Overrides = overrides_of(LmObjectives)
    pretraining: Overrides = overrides_of(Optimization)

    def plan(self, job: Job) -> Plan:
        neural = _Neural(job, self.subwords, None, published=False)
        objectives = choose(
            LmObjectives, "system.language_model", self.language_model, objective="mlm", stream_tokens=0
        )
        pairs = tuple(
            ParallelPairs(neural.vocabulary, src, tgt, job.parallel)
            for src, tgt in permutations(job.corpora.parallel, 2)
        )
        stage = neural.pretraining("system.pretraining", self.pretraining, 1.0, objectives, pairs)
        return Plan(stage, supervision="parallel text" if stage.pairs else "none")


@dataclass(frozen=True)
class Unmt(Recipe):
    lexicon: bool = True  # start from word-by-word translations; false gives the published recipe
    subwords: Annotated[int, Ge(300)] | None = None
    objectives: Overrides = overrides_of(TranslationObjectives)
    training: Overrides = overrides_of(Optimization)

    def plan(self, job: Job) -> Plan:
        neural = _Neural(job, self.subwords, self.earlier_model(), published=not self.lexicon)
        start = WordByWord().plan(job) if self.lexicon else None
        pairs = neural.synthetic(start.model) if start else ()
        stage = neural.translation(self, pairs, self.pretrain(neural, pairs))
        return replace(start, model=stage) if start else Plan(stage)

    def earlier_model(self) -> Path | None:
        return None

    def pretrain(self, neural: _Neural, pairs: tuple[PairStage, ...]) -> Stage | Path | None:
        return None


@dataclass(frozen=True)
class XlmUnmt(Unmt):
    pretrained: Path | None = None  # the model folder of a system=xlm run, instead of pretraining here
    language_model: Overrides = overrides_of(LmObjectives)
    pretraining: Overrides = overrides_of(Optimization)

    def earlier_model(self) -> Path | None:
        return self.pretrained

    def pretrain(self, neural: _Neural, pairs: tuple[PairStage, ...]) -> Stage | Path:
        if self.pretrained:
            return self.pretrained
        # With a lexicon, TLM on its synthetic pairs ties the two languages together from the first update.
        objective, stream_tokens, share = (
            ("mlm_tlm", 0, PRETRAINING_SHARE) if pairs else ("mlm", POSITIONS, 1.0)
        )
        objectives = choose(
            LmObjectives,
            "system.language_model",
            self.language_model,
            objective=objective,
            stream_tokens=stream_tokens,
        )
        return neural.pretraining("system.pretraining", self.pretraining, share, objectives, pairs)
