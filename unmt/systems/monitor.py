"""The callback that logs a run, validates it, keeps its best weights and saves it for resuming."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from tqdm import tqdm

from unmt import interruption
from unmt.journal import Journal
from unmt.streams.base import Update
from unmt.systems.base import Loss, System
from unmt.systems.checkpoint import Checkpoint

LOG_EVERY = 25  # updates
SAVE_EVERY = 120  # seconds; also at each validation, and on SIGTERM or Ctrl-C

log = logging.getLogger(__name__)


class Monitor(pl.Callback):
    def __init__(self, name: str, path: Path, journal: Journal) -> None:
        self.name, self.path, self.journal = name, path, journal
        self.losses: list[Loss] = []
        self.tokens = 0

    def on_train_start(self, trainer: pl.Trainer, system: Any) -> None:
        interruption.listen()  # Lightning has just set a handler that would exit with status 0, saving nothing
        self.checkpoint = Checkpoint.load(self.path)
        if self.checkpoint.step:
            system.load_state_dict(self.checkpoint.weights)
            trainer.optimizers[0].load_state_dict(self.checkpoint.optimizer)
        self.checkpoint.weights, self.checkpoint.optimizer = {}, {}
        system.skipped = self.checkpoint.skipped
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
        if update.step not in system.skipped[-1:]:
            self.losses += outputs["parts"]
        self.bar.update()
        done, validates = update.step + 1, system.optimization.validates_after(update.step)
        if validates or done % LOG_EVERY == 0:
            self._log_losses(system, done)
        if validates:
            self._validate(system, done)
        # A signal may reach one rank only, and each has its own clock, so they decide together.
        wishes = [interruption.received(), time.monotonic() - self.saved > SAVE_EVERY]
        stop, due = trainer.strategy.reduce(
            torch.tensor(wishes, device=system.device), reduce_op="max"
        ).tolist()
        if validates or due or stop:
            self._save(system, done)
        if stop:
            self.bar.close()
            if trainer.is_global_zero:
                log.info(f"{self.name}: stopped and saved after update {done}; the same command continues")
            trainer.strategy.barrier()  # the first rank to leave ends the others
            raise interruption.Interrupted(128 + stop)

    def on_train_end(self, trainer: pl.Trainer, system: Any) -> None:
        self.bar.close()

    def _save(self, system: System, done: int) -> None:
        self._gather_losses(system)
        if system.trainer.is_global_zero:
            self.checkpoint.step, self.checkpoint.journal_size = done, self.journal.size()
            self.checkpoint.weights = system.state_dict()
            self.checkpoint.optimizer = system.trainer.optimizers[0].state_dict()
            self.checkpoint.save(self.path)
        self.saved = time.monotonic()

    def _gather_losses(self, system: System) -> None:
        sums = self.checkpoint.losses
        mine = [(loss.name, loss.total.item(), int(loss.predictions), loss.tokens) for loss in self.losses]
        for share in system.gather(mine):
            for name, total, predictions, tokens in share:
                before = sums.get(name, (0.0, 0))
                sums[name] = before[0] + total, before[1] + predictions
                self.tokens += tokens
        self.losses = []

    def _log_losses(self, system: System, done: int) -> None:
        self._gather_losses(system)
        sums = self.checkpoint.losses
        metrics = {f"loss/{name}": total / count for name, (total, count) in sums.items() if count}
        metrics["tokens_per_second"] = self.tokens / (time.monotonic() - self.logged)
        metrics["learning_rate"] = system.optimization.rate_at(done - 1)
        if system.skipped:
            metrics["skipped_updates"] = len(system.skipped)
        if system.trainer.is_global_zero:
            self.journal.write(done, metrics)
        self.checkpoint.losses, self.tokens, self.logged = {}, 0, time.monotonic()

    def _validate(self, system: System, done: int) -> None:
        system.eval()
        with torch.no_grad():
            result = system.validate()
        system.train()
        self.logged = time.monotonic()
        if not system.trainer.is_global_zero:
            return
        best = self.checkpoint
        score = result.score if result.score is not None and math.isfinite(result.score) else None
        if best.best_score is None or (score is not None and score >= best.best_score):
            best.best_score, best.best_step, best.best_metrics = score, done, result.metrics
            best.best_weights = {
                name: value.to("cpu", copy=True) for name, value in system.model.state_dict().items()
            }
        self.journal.write(done, result.metrics, result.samples)
        steps = system.optimization.steps
        left = (time.monotonic() - self.started) * (steps - done) / (done - self.first_step)
        log.info(f"{self.name} {done}/{steps} ({tqdm.format_interval(left)} left): {result.summary}")
