"""Training steps beside XLM's, with the same model, batches, objectives and Adam, through our real training loop.

The text is random pieces, as an untrained network does the same work on any. Each language uses two thirds of them,
as in Multi30k. Neither network may end a sentence, so both back-translate up to XLM's length limit, and we gain nothing
from dropping finished sentences. XLM steps its optimiser after each batch, and we after the two languages' batches.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.comparison import Row, Setup
from benchmarks.xlm import EOS, Xlm
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.subwords import END, MAX_PIECES, SPECIALS
from unmt.hardware import Hardware
from unmt.journal import Journal
from unmt.models.architecture import Architecture
from unmt.models.transformer import Transformer
from unmt.recipes.objectives import PUBLISHED
from unmt.streams.base import Shard, Stream
from unmt.streams.language_model import LmObjectives, LmStream
from unmt.streams.translation import TranslationObjectives, TranslationStream
from unmt.systems.base import System
from unmt.systems.fit import fit
from unmt.systems.optimization import Optimization
from unmt.systems.translation import TranslationSystem
from unmt.systems.xlm import XlmSystem

LANGUAGES = ["cs", "de"]
STREAM = 256  # tokens in a row of MLM
NEVER_ENDS = -50.0  # a logit
SMALL = Architecture(256, 4, 1024, 3, 3, pre_norm=False, shared_embeddings=False)


@dataclass(frozen=True)
class Work:
    """A round is one batch of each objective in each language."""

    shape: Architecture  # with no decoder layers for MLM
    pieces: int
    length: int  # of the median sentence
    tokens: int  # in a batch
    device: str
    half: bool
    warm_up: int  # rounds
    rounds: int

    @property
    def used(self) -> np.ndarray:
        """[languages, pieces]"""
        pieces = np.arange(self.pieces)
        return (pieces % 3 != np.arange(len(LANGUAGES))[:, None]) | (pieces < len(SPECIALS))

    def clock(self) -> float:
        if self.device == "cpu":
            return time.process_time()
        torch.cuda.synchronize()
        return time.perf_counter()

    def compare(self, name: str, xlm: Path | None) -> Row:
        """Seconds per round."""
        rng, corpora = np.random.default_rng(0), {}
        with TemporaryDirectory() as folder:
            for language, used in zip(LANGUAGES, self.used, strict=True):
                lengths = rng.lognormal(np.log(self.length), 0.4, 50_000).astype(int).clip(1, MAX_PIECES)
                values = rng.choice(np.flatnonzero(used)[len(SPECIALS) :], lengths.sum()).astype(np.int32)
                corpora[language] = Ragged(values, offsets_of(lengths))
                corpora[language].save(Path(folder) / language)
            system, stream = self._system([Path(folder) / language for language in LANGUAGES])
            theirs = self._time_xlm(xlm, corpora, stream) if xlm else None
            ours = self._time_ours(system, stream, Path(folder))
        return Row(
            f"{name}, {'bfloat16' if self.half else 'float32'}",
            "XLM",
            ours,
            theirs,
            "the same model and batches",
        )

    def _system(self, files: list[Path]) -> tuple[System, Stream]:
        plan = Optimization(10**6, 2 * self.tokens, "adam", 1e-4, 0, "none")
        model = Transformer(self.shape, self.pieces, len(LANGUAGES))
        if not self.shape.decoder_layers:
            stream = LmStream(LmObjectives("mlm", STREAM), files, [], self.pieces, plan.tokens, 1)
            return XlmSystem(model, plan, stream, LANGUAGES, []), stream
        model.allowed.copy_(torch.from_numpy(self.used))
        model.output_bias.data[END] = NEVER_ENDS
        subwords = SimpleNamespace(starts_word=np.ones(self.pieces, bool))
        network = SimpleNamespace(
            model=model, vocabulary=SimpleNamespace(subwords=subwords, languages=LANGUAGES)
        )
        objectives = TranslationObjectives(**PUBLISHED)
        system = TranslationSystem(
            SimpleNamespace(network=network), plan, objectives, dict.fromkeys(LANGUAGES), {}, 1
        )
        return system, TranslationStream(objectives, files, [], [(0, 1), (1, 0)], plan.steps, plan.tokens, 1)

    def _time_ours(self, system: System, stream: Stream, folder: Path) -> float:
        updates, times = 2 if self.shape.decoder_layers else 1, []

        def before_update(update: object, number: int) -> None:
            if number in (updates * self.warm_up, updates * (self.warm_up + self.rounds)):
                times.append(self.clock())
            if len(times) == 2:
                raise TimeoutError

        system.on_train_batch_start = before_update
        hardware = Hardware(self.device, precision="bf16-mixed" if self.half else "32-true")
        with patch("unmt.models.seq2seq.length_limits", _xlm_limits), suppress(TimeoutError):
            fit("steps", system, stream, hardware, folder, Journal(folder / "journal"))
        return (times[1] - times[0]) / self.rounds

    def _time_xlm(self, checkout: Path, corpora: dict[str, Ragged], stream: Stream) -> float:
        options = f"--optimizer adam,lr=0.0001 --bptt {STREAM} --batch_size {self.tokens // STREAM}"
        xlm = Xlm(checkout, self.shape, corpora, self.pieces, options, self.device, self.half)
        if not self.shape.decoder_layers:
            return self._time(xlm.mask_and_predict)
        xlm.decoder.pred_layer.proj.bias.data[EOS] = NEVER_ENDS
        batches = (batch for step in range(10**6) for batch in stream.batches(step, Shard()))
        xlm.trainer.get_batch = lambda *_: xlm.batch(next(batches).targets)
        return self._time(xlm.denoise_and_back_translate)

    def _time(self, one_round: Callable[[], None]) -> float:
        for _ in range(self.warm_up):
            one_round()
        start = self.clock()
        for _ in range(self.rounds):
            one_round()
        return (self.clock() - start) / self.rounds


def _xlm_limits(lengths: np.ndarray) -> np.ndarray:
    return np.full_like(lengths, int(1.3 * (lengths.max() + 2) + 5) - 1)


def run(setup: Setup) -> Iterator[Row]:
    short = Work(SMALL, 8000, 14, 1000, "cpu", half=False, warm_up=1, rounds=4)
    yield short.compare("UNMT round, short sentences", setup.xlm)
    yield replace(short, length=30).compare("UNMT round, long sentences", setup.xlm)
    if Hardware("cpu").resolved().precision == "bf16-mixed":
        yield replace(short, half=True, warm_up=4).compare("UNMT round, short sentences", setup.xlm)
