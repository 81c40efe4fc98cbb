"""The gradient stages."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from unmt.corpora.files import Files, read_aligned
from unmt.data.ragged import Ragged
from unmt.data.subwords import MAX_PIECES
from unmt.data.vocabulary import Vocabulary
from unmt.hardware import Hardware, launched_rank
from unmt.models.architecture import Shape
from unmt.models.base import Seq2Seq
from unmt.models.transformer import Transformer
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.piece_vectors import PieceVectors
from unmt.stages.pieces import PairStage, Pieces, PieceTranslations, sample_rows
from unmt.stages.text import Monolingual
from unmt.streams.base import Stream
from unmt.streams.language_model import LmObjectives, LmStream
from unmt.streams.translation import TranslationObjectives, TranslationStream
from unmt.systems.base import System
from unmt.systems.fit import fit
from unmt.systems.optimization import Optimization
from unmt.systems.translation import SupervisedSystem, TranslationSystem
from unmt.systems.xlm import XlmSystem
from unmt.translators import folder
from unmt.translators.network import Network
from unmt.translators.neural import NeuralTranslator

LENGTH_SAMPLE = 100_000  # sentences per language

Start = Stage | Path | None  # a model folder, a stage that gives embeddings, or nothing for random weights


@dataclass(frozen=True)
class Sides:
    """A start for the encoder and another for the decoder, which then has embeddings of its own."""

    encoder: Start
    decoder: Start


def _initialize(model: Seq2Seq, start: Start | Sides, work: Workspace) -> None:
    if isinstance(start, Sides):
        other = deepcopy(model)
        _initialize(model, start.encoder, work)
        _initialize(other, start.decoder, work)
        model.take_decoder(other)
    elif isinstance(start, PieceTranslations):
        assert isinstance(model, Transformer)
        for embeddings in model.all_embeddings:
            embeddings.align(start.load(work))
    elif isinstance(start, PieceVectors):
        model.start_from_vectors(torch.from_numpy(start.load(work)))
    elif start:
        model.start_from(Network.load(work.folder_of(start)).model)


@dataclass(frozen=True)
class GradientStage(Stage):
    """Trains a network on each language's pieces, and writes a model folder."""

    hardware: Hardware = field(compare=False)
    precision: str  # as the user set it: a choice of theirs is in the key, and what `auto` finds is not
    vocabulary: Stage | Path
    pieces: Mapping[str, Pieces]
    pairs: tuple[PairStage, ...]
    start: Start | Sides
    architecture: Shape
    optimization: Optimization
    seed: int

    distributed = True
    version = 3

    @property
    def summary(self) -> str:
        shape, plan, hardware = self.architecture, self.optimization, self.hardware
        return (
            f"{shape.encoder_layers}+{shape.decoder_layers} layers of {shape.width}, "
            f"{plan.steps:,} updates of {plan.tokens:,} tokens, {plan.optimizer} at {plan.learning_rate:g}, "
            f"on {hardware.ranks} {hardware.accelerator} rank(s) in {hardware.precision}"
        )

    def network(self, work: Workspace) -> Network:
        torch.manual_seed(self.seed)
        network = Network.create(self.architecture, Vocabulary.load(work.folder_of(self.vocabulary)))
        _initialize(network.model, self.start, work)
        return network

    def files(self, work: Workspace, name: str) -> list[Path]:
        return [work.folder_of(pieces) / name for pieces in self.pieces.values()]

    def train(self, work: Workspace, system: System, stream: Stream, model: folder.Savable) -> Facts:
        result = fit(self.name, system, stream, self.hardware, work.scratch, work.journal)
        if launched_rank():
            return {}
        folder.save(model, work.output)
        facts: Facts = {
            "selected_step": result.best_step,
            "score": result.best_score,
            "held_out": result.best_metrics,
        }
        if result.best_score is None:
            facts["warnings"] = [
                f"{self.name}: every checkpoint copied its input or collapsed; the last is kept. Train for more steps"
            ]
        return facts


@dataclass(frozen=True)
class Pretraining(GradientStage):
    objectives: LmObjectives
    label: str = field(default="xlm", compare=False)

    @property
    def name(self) -> str:
        return self.label

    def run(self, work: Workspace) -> Facts:
        network = self.network(work)
        languages = network.vocabulary.languages
        stream = LmStream(
            self.objectives,
            self.files(work, "train"),
            [stage.pairs(work, languages) for stage in self.pairs],
            len(network.vocabulary.subwords),
            self.optimization.tokens,
            self.seed,
            sorted(map(languages.index, set(self.objectives.languages))),
        )
        assert isinstance(network.model, Transformer)
        held_out = [Ragged.load(prefix) for prefix in self.files(work, "held_out")]
        system = XlmSystem(network.model, self.optimization, stream, languages, held_out)
        return self.train(work, system, stream, network)


@dataclass(frozen=True)
class Translation(GradientStage):
    label: str = field(compare=False)
    objectives: TranslationObjectives
    directions: tuple[tuple[str, str], ...]
    texts: Mapping[str, Monolingual]
    references: Files
    faithful: bool
    select_on_references: bool = False

    @property
    def name(self) -> str:
        return self.label

    @property
    def supervision(self) -> str:
        return "validation pairs" if self.select_on_references and self.references else ""

    def run(self, work: Workspace) -> Facts:
        network, corpora = self.network(work), self.files(work, "train")
        orthographies = network.vocabulary.orthographies
        for language, text in self.texts.items():  # an earlier run's vocabulary lacks this text's own words
            orthographies[language] = orthographies[language].knowing(
                Monolingual.orthography(work.folder_of(text)).forms
            )
        if self.objectives.own_pieces_only:
            used = np.stack([np.load(path) for path in self.files(work, "used.npy")])
            network.model.allowed.copy_(torch.from_numpy(used))
        longest = max(np.quantile(sample_rows(prefix, LENGTH_SAMPLE).lengths, 0.995) for prefix in corpora)
        tokens, languages = self.optimization.tokens, network.vocabulary.languages
        translator = NeuralTranslator(
            network,
            min(MAX_PIECES, int(longest * 1.25)),
            self.directions,
            tokens=min(NeuralTranslator.tokens, 16 * tokens),  # one budget bounds training and beam search
            faithful=self.faithful,
        )
        pairs = [stage.pairs(work, languages) for stage in self.pairs]
        directions = [(languages.index(src), languages.index(tgt)) for src, tgt in self.directions]
        network.model.train_to_write({tgt for _, tgt in directions})
        stream = TranslationStream(
            self.objectives, corpora, pairs, directions, self.optimization.steps, tokens, self.seed
        )
        system = (SupervisedSystem if self.select_on_references else TranslationSystem)(
            replace(translator, beam=1, tokens=2 * tokens // self.hardware.ranks),
            self.optimization,
            self.objectives,
            {language: Monolingual.held_out(work.folder_of(text)) for language, text in self.texts.items()},
            read_aligned(self.references),
            self.seed,
        )
        return self.train(work, system, stream, translator)
