"""All that a gradient stage needs to go on as if it had never stopped. There is one a stage, replaced at each save."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from unmt.atomic import replacing


@dataclass
class Checkpoint:
    """Lightning's own would not do: it neither restores a stream's place nor knows a rejected validation."""

    step: int = 0  # updates done
    weights: dict[str, Tensor] = field(default_factory=dict)  # of the whole system
    optimizer: dict[str, Any] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)  # the steps whose loss was not finite
    journal_size: int = 0
    # Each objective's total and number of predictions, not yet logged.
    losses: dict[str, tuple[float, int]] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)  # of its model
    best_score: float | None = None  # None while every validation has been rejected
    best_step: int = 0
    best_metrics: dict[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path, lazily: bool = False) -> "Checkpoint":
        if not path.exists():
            return cls()
        return cls(**torch.load(path, map_location="cpu", weights_only=True, mmap=lazily))

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            torch.save(vars(self), file)
