"""How long and how fast a gradient system trains."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from unmt.options import Count, Positive, Weight


@dataclass(frozen=True)
class Optimization:
    steps: Count  # updates
    tokens: Annotated[int, Ge(4)]  # target tokens per update, over all devices; also bounds decoding batches
    optimizer: Literal["muon", "adam"]
    learning_rate: Positive
    weight_decay: Weight
    decay: Literal["linear", "inverse_sqrt", "none"]
    warmup: Weight = 0.05  # as a fraction of the steps
    clip: Positive = 5.0  # on the gradient's norm
    validations: Count = 8

    def rate_at(self, step: int) -> float:
        warm = max(1.0, self.warmup * self.steps)
        decayed = {
            "inverse_sqrt": (warm / (step + 1)) ** 0.5,
            "none": 1.0,
            "linear": min(1.0, 2 * (1 - step / self.steps)),  # level for the first half, then down to zero
        }
        return self.learning_rate * min((step + 1) / warm, decayed[self.decay])

    def validates_after(self, step: int) -> bool:
        """True at evenly spaced steps, the last among them."""
        return (step + 1) * self.validations // self.steps > step * self.validations // self.steps
