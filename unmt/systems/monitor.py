"""The callback that logs a run, validates it, keeps its best weights and saves it for resuming."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor
from tqdm import tqdm

from unmt.data.streams import Update
from unmt.journal import Journal
from unmt.systems.base import Loss, System

LOG_EVERY = 25  # updates
SAVE_EVERY = 120  # seconds; also at each validation

log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    """Lightning's own would not do: it neither restores a stream's place nor knows a rejected validation."""

    step: int = 0  # updates done
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    journal_size: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_score: float | None = None  # None while every validation has been rejected
    best_step: int = 0
    best_metrics: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        return cls(**torch.load(path, map_location="cpu", weights_only=True)) if path.exists() else cls()

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        torch.save(vars(self), partial)
        partial.replace(path)


class Monitor(pl.Callback):
    def __init__(self, name: str, path: Path, journal: Journal) -> None:
        self.name, self.path, self.journal = name, path, journal
        self.losses: list[Loss] = []

    def on_train_start(self, trainer: pl.Trainer, system: Any) -> None:
        self.checkpoint = Checkpoint.load(self.path)
        if self.checkpoint.step:
            system.model.load_state_dict(self.checkpoint.weights)
            trainer.optimizers[0].load_state_dict(self.checkpoint.optimizer)
        self.first_step = self.checkpoint.step
        self.started = self.saved = self.logged = time.monotonic()
        hidden = None if trainer.is_global_zero else True  # None: shown on a terminal only
        self.bar = tqdm(
            desc=self.name,
            total=system.optimization.steps,
            initial=self.first_step,
            leave=False,
            disable=hidden,
        )

    def on_train_batch_end(
        self, trainer: pl.Trainer, system: Any, outputs: Any, update: Update, index: int
    ) -> None:
        self.losses += outputs["parts"]
        self.bar.update()
        done, validates = update.step + 1, system.optimization.validates_after(update.step)
        if validates or done % LOG_EVERY == 0:
            self._log_losses(system, done)
        if validates:
            self._validate(system, done)
        if trainer.is_global_zero and (validates or time.monotonic() - self.saved > SAVE_EVERY):
            self.checkpoint.step, self.checkpoint.journal_size = done, self.journal.size()
            self.checkpoint.weights = system.model.state_dict()
            self.checkpoint.optimizer = trainer.optimizers[0].state_dict()
            self.checkpoint.save(self.path)
            self.saved = time.monotonic()

    def on_train_end(self, trainer: pl.Trainer, system: Any) -> None:
        self.bar.close()

    def _log_losses(self, system: System, done: int) -> None:
        totals: defaultdict[str, float] = defaultdict(float)
        counts: defaultdict[str, int] = defaultdict(int)
        for share in system.gather(
            [(loss.name, loss.total.item(), loss.predictions) for loss in self.losses]
        ):
            for name, total, predictions in share:
                totals[name] += total
                counts[name] += predictions
        metrics = {f"loss/{name}": totals[name] / count for name, count in counts.items() if count}
        tokens = sum(system.gather(sum(loss.tokens for loss in self.losses)))
        metrics["tokens_per_second"] = tokens / (time.monotonic() - self.logged)
        metrics["learning_rate"] = system.optimization.rate_at(done - 1)
        if system.trainer.is_global_zero:
            self.journal.write(done, metrics)
        self.losses, self.logged = [], time.monotonic()

    def _validate(self, system: System, done: int) -> None:
        system.eval()
        with torch.no_grad():
            result = system.validate()
        system.train()
        self.logged = time.monotonic()
        if not system.trainer.is_global_zero:
            return
        best = self.checkpoint
        if best.best_score is None or (result.score is not None and result.score >= best.best_score):
            best.best_score, best.best_step, best.best_metrics = result.score, done, result.metrics
            best.best_weights = {
                name: value.to("cpu", copy=True) for name, value in system.model.state_dict().items()
            }
        self.journal.write(done, result.metrics, result.samples)
        steps = system.optimization.steps
        left = (time.monotonic() - self.started) * (steps - done) / (done - self.first_step)
        log.info(f"{self.name} {done}/{steps} ({tqdm.format_interval(left)} left): {result.summary}")
