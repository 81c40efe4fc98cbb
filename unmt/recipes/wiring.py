"""What the neural recipes share: their options, and the wiring of vocabulary, text and gradient stages."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge

from unmt.embeddings.mappings import VecMapSettings
from unmt.errors import UserError
from unmt.models.architecture import Architecture, GruArchitecture, Shape
from unmt.options import Count, Overrides, choose, overrides_of, planned_overrides_of
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job, Recipe
from unmt.recipes.pretrained import find_pretrained
from unmt.recipes.sizing import PIECES_PER_WORD, Sizing
from unmt.stages.neural import Pretraining, Sides, Start, Translation
from unmt.stages.pairs import PairedText
from unmt.stages.piece_vectors import JointPieceVectors, MappedPieceVectors
from unmt.stages.pieces import JointVocabulary, PairStage, ParallelPairs, Pieces, PieceTranslations
from unmt.stages.synthetic import SyntheticPairs
from unmt.streams.language_model import LmObjectives
from unmt.streams.translation import TranslationObjectives
from unmt.systems.optimization import Optimization

MAX_SYNTHETIC = 26_000_000  # sentences per language

Directions = Iterable[tuple[str, str]]
EmbeddingKind = Literal["aligned", "fasttext", "mapped"]


@dataclass(frozen=True)
class NeuralRecipe(Recipe):
    subwords: Annotated[int, Ge(300)] | None = None


@dataclass(frozen=True)
class Translating(NeuralRecipe):
    objectives: Overrides = overrides_of(TranslationObjectives)
    training: Overrides = planned_overrides_of(Optimization)
    synthetic_sentences: Count | None = None  # per direction, at most; None follows the run's length
    faithful: bool = True  # write known words only, and keep names and numbers


@dataclass(frozen=True)
class Pretrains(NeuralRecipe):
    pretrained: str | None = None  # a language model to start from; pretraining.steps trains it further
    language_model: Overrides = overrides_of(LmObjectives)
    pretraining: Overrides = planned_overrides_of(Optimization)

    def __post_init__(self) -> None:
        changed = any(value is not None for value in self.pretraining.values())
        if self.pretrained and changed and self.pretraining.get("steps") is None:
            raise UserError(
                "with system.pretrained, the options of system.pretraining need system.pretraining.steps"
            )


class Wiring:
    """The vocabulary, encoded text and sizes that the gradient stages of one job share."""

    def __init__(self, job: Job, recipe: NeuralRecipe, **planned: object) -> None:
        """`planned` has defaults for the options of `model`."""
        self.job, self.recipe = job, recipe
        self.hardware = job.hardware.resolved()
        self.sizing = Sizing(job.size, self.hardware)
        gru = job.model.get("kind") == GruArchitecture.kind
        shape: Overrides = self.sizing.gru if gru else self.sizing.architecture | {"pre_norm": True}
        self.earlier: Stage | Path | None = None
        if isinstance(recipe, Pretrains) and recipe.pretrained:
            found = find_pretrained(job, recipe.pretrained, recipe.subwords)
            self.earlier, subwords = found.folder, found.subwords
            shape = found.shape | {
                "decoder_layers": min(shape["decoder_layers"], found.shape["encoder_layers"])
            }
        else:
            subwords = recipe.subwords or self.sizing.vocabulary
        self.vocabulary = self.earlier or JointVocabulary(job.texts, subwords)
        kind: type[Shape] = GruArchitecture if gru else Architecture
        self.shape: Shape = choose(kind, "model", job.model, **shape | planned)
        self.tokens = self.sizing.training_tokens(self.shape, subwords)
        self.pieces = {
            language: Pieces(self.vocabulary, text, language) for language, text in job.texts.items()
        }
        self.both_ways = list(permutations(sorted(job.direction), 2))

    def optimization(self, name: str, given: Overrides, share: float) -> Optimization:
        planned = self.sizing.optimization(self.shape, self.tokens, share)
        first = choose(Optimization, name, given, **planned)
        # The same amount of text, whatever batch size the user gave.
        steps = max(1, round(planned["steps"] * planned["tokens"] / first.tokens))
        return choose(Optimization, name, given, **planned | {"steps": steps})

    def real(self, text: PairedText | None, directions: Directions | None = None) -> tuple[PairStage, ...]:
        if text is None:
            return ()
        return tuple(ParallelPairs(self.vocabulary, *pair, text) for pair in directions or self.both_ways)

    def synthetic(
        self, translator: Stage, training: Overrides, directions: Directions | None = None
    ) -> tuple[PairStage, ...]:
        """As many of a translator's back-translations as the run can use."""
        size, planned = self.job.size, self.optimization("system.training", training, 1)
        wanted = planned.steps * planned.tokens * size.sentences / size.words / PIECES_PER_WORD / 4
        sentences = min(MAX_SYNTHETIC, max(20_000, round(wanted)))
        if isinstance(self.recipe, Translating):
            sentences = self.recipe.synthetic_sentences or sentences
        return tuple(
            SyntheticPairs(self.vocabulary, src, tgt, translator, self.job.texts[tgt], sentences)
            for src, tgt in directions or self.both_ways
        )

    def embeddings(self, pairs: tuple[PairStage, ...], kind: EmbeddingKind | None = None) -> Stage | None:
        """What a new network's embeddings start from. By default a Transformer's are random if there are no pairs."""
        gru, seed = isinstance(self.shape, GruArchitecture), self.job.seed
        translations = PieceTranslations(pairs) if pairs else None
        if kind == "fasttext":
            return JointPieceVectors(self.pieces, self.shape.embedding, seed)
        if kind == "aligned" and (gru or not pairs):
            raise UserError("system.embeddings=aligned needs model=transformer and system.lexicon=true")
        if kind == "mapped" or gru:
            vecmap = (
                self.job.mapping
                if isinstance(self.job.mapping, VecMapSettings)
                else VecMapSettings(reweightings=1)
            )
            return MappedPieceVectors(self.pieces, self.shape.embedding, seed, translations or vecmap)
        return translations

    def pretraining(
        self,
        recipe: Pretrains,
        share: float,
        pairs: tuple[PairStage, ...],
        embeddings: Stage | None = None,
        **planned: object,
    ) -> Stage | Path:
        """The language model that a translator starts from. `planned` has defaults for `system.language_model`."""
        if not isinstance(self.shape, Architecture):
            raise UserError("model=gru cannot be pretrained: use system=unmt, supervised or hybrid")
        if self.earlier and recipe.pretraining.get("steps") is None:
            return self.earlier
        planned = {"objective": "mlm_tlm" if pairs else "mlm", "stream_tokens": 0} | planned
        objectives = choose(LmObjectives, "system.language_model", recipe.language_model, **planned)
        if unknown := sorted(set(objectives.languages) - set(self.job.texts)):
            raise UserError(f"system.language_model.languages: this run has no {unknown[0]} text")
        if objectives.objective != "mlm_tlm":
            pairs = ()
        elif objectives.languages:
            raise UserError("system.language_model.languages: mlm_tlm trains on all languages")
        elif not pairs:
            raise UserError(
                "mlm_tlm needs sentence pairs: data.parallel for system=xlm, the lexicon for xlm_unmt"
            )
        return Pretraining(
            hardware=self.hardware,
            precision=self.job.hardware.precision,
            vocabulary=self.vocabulary,
            pieces=self.pieces,
            pairs=pairs,
            start=self.earlier or embeddings or self.embeddings(pairs),
            architecture=replace(self.shape, decoder_layers=0, shared_embeddings=True),
            optimization=self.optimization("system.pretraining", recipe.pretraining, share),
            seed=self.job.seed,
            objectives=objectives,
        )

    def translation(
        self,
        name: str,
        recipe: Translating,
        planned: Overrides,
        share: float,
        pairs: tuple[PairStage, ...],
        start: Start | Sides = None,
        directions: Directions | None = None,
    ) -> Translation:
        """`planned` has the defaults of `system.objectives`, and `share` is of a default run's length.

        With no `start`, the network has the default `embeddings`.
        """
        directions = tuple(directions or self.both_ways)
        objectives = choose(TranslationObjectives, "system.objectives", recipe.objectives, **planned)
        objectives.check({stage.objective for stage in pairs}, both_ways=len(directions) == 2)
        if not self.shape.decoder_layers:
            raise UserError("model.decoder_layers=0: a translator needs a decoder")
        valid, languages = self.job.corpora.valid, sorted(directions[0])
        return Translation(
            hardware=self.hardware,
            precision=self.job.hardware.precision,
            vocabulary=self.vocabulary,
            pieces=self.pieces,
            pairs=pairs,
            start=start or self.embeddings(pairs),
            architecture=self.shape,
            optimization=self.optimization("system.training", recipe.training, share),
            seed=self.job.seed,
            label=name,
            faithful=recipe.faithful,
            objectives=objectives,
            directions=directions,
            texts={language: self.job.texts[language] for language in languages},
            references=valid if sorted(valid) == languages else {},
        )
