"""What all gradient systems share. A subclass turns a batch into a loss, and validates."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from unmt.errors import UserError
from unmt.models.muon import Muon
from unmt.streams.base import Shard, Update
from unmt.systems.optimization import Optimization

MAX_SKIPPED, WINDOW = 10, 100  # so many non-finite updates among the last so many stop a run

log = logging.getLogger(__name__)


class Loss(NamedTuple):
    name: str  # objective/language
    total: Tensor
    predictions: int
    weight: float
    tokens: int  # trained on, for the throughput


@dataclass(frozen=True)
class Validation:
    score: float | None  # higher is better; None for a model that must not be selected
    metrics: dict[str, float]
    summary: str
    samples: list[dict[str, str]] = field(default_factory=list)


class System[BatchType](pl.LightningModule):
    model: nn.Module  # what is selected and stored; a checkpoint also has the system's other modules

    def __init__(self, model: nn.Module, optimization: Optimization, seed: int) -> None:
        super().__init__()
        self.model, self.optimization, self.seed = model, optimization, seed
        self.step = 0
        self.skipped: list[int] = []  # steps

    @abstractmethod
    def loss(self, batch: BatchType) -> Loss: ...

    def losses(self, update: Update[BatchType]) -> list[Loss]:
        return [self.loss(batch) for batch in update.batches]

    @abstractmethod
    def validate(self) -> Validation:
        """Called on every rank, in eval mode and full precision; the result is the same on each."""

    @property
    def shard(self) -> Shard:
        return Shard(self.trainer.global_rank, self.trainer.world_size)

    def gather[Result](self, value: Result) -> list[Result]:
        """Every rank's value, in rank order."""
        values = [value] * self.shard.ranks
        if len(values) > 1:
            torch.distributed.all_gather_object(values, value)
        return values

    def map_sharded[Item, Result](
        self, function: Callable[[list[Item]], list[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """`function(items)`, with each rank doing its share and no padding."""
        shares = self.gather(function([items[i] for i in self.shard.rows(len(items))]))
        return [shares[i % len(shares)][i // len(shares)] for i in range(len(items))]

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it stays in NumPy until it has been noised and packed

    def training_step(self, update: Update[BatchType]) -> dict[str, Any]:
        self.step = update.step
        seeds = np.random.SeedSequence([self.seed, update.step, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # dropout and sampling resume exactly
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.optimization.rate_at(update.step)
        # Lightning turns autocast's cache off, which would cast every weight again for each back-translated token.
        with torch.autocast(
            self.device.type, enabled=torch.is_autocast_enabled(self.device.type), cache_enabled=True
        ):
            losses = self.losses(update)
        mean = reduce(torch.add, (loss.total * loss.weight for loss in losses)) / len(update.batches)
        return {
            "loss": mean * (1 + 0 * mean.detach()),  # if it is not finite, no gradient is
            "parts": [loss._replace(total=loss.total.detach()) for loss in losses],
        }

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        # Gradients are already averaged, so all ranks skip a bad update together.
        if nn.utils.clip_grad_norm_(self.parameters(), self.optimization.clip, foreach=True).isfinite():
            return
        self.zero_grad()
        self.skipped.append(self.step)
        recent = sum(step > self.step - WINDOW for step in self.skipped)
        if recent >= min(MAX_SKIPPED, self.optimization.steps):
            raise UserError(
                f"the loss was not finite for {recent} updates of the last {min(WINDOW, self.step + 1)}; "
                "lower learning_rate"
            )
        if self.trainer.is_global_zero:
            log.warning(f"update {self.step + 1} is skipped, as its loss or gradient is not finite")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        adamw: dict[str, Any] = {
            "betas": (0.9, 0.98),
            "weight_decay": self.optimization.weight_decay,
            "fused": True,
        }
        trained = [p for p in self.parameters() if p.requires_grad]
        if self.optimization.optimizer == "adam":
            return torch.optim.AdamW(trained, **adamw)
        layers = [module for module in self.modules() if isinstance(module, nn.Linear | nn.GRU)]
        of_layers = {p for layer in layers for p in layer.parameters() if p.dim() == 2}
        matrices, others = [p for p in trained if p in of_layers], [p for p in trained if p not in of_layers]
        dtype = torch.bfloat16 if self.trainer.precision == "bf16-mixed" else torch.float32
        return Muon(matrices, others, dtype, **adamw)
