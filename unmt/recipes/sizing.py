"""Sizes and schedules that suit a corpus and the hardware. Each is only the default of an option."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unmt.hardware import Hardware
from unmt.models.architecture import Architecture, Shape
from unmt.recipes.base import CorpusSize
from unmt.recipes.fine_tuning import MIN_TOKENS, fine_tuning

# Forward multiplications that a default run may spend, by accelerator and whether it has bfloat16.
# The CPU figures keep a run under half an hour on two cores.
BUDGET = {("cpu", False): 1.0e13, ("cpu", True): 1.7e13, ("cuda", False): 1e16, ("cuda", True): 5e16}
TOKENS_PER_DISTINCT_WORD = 600  # a small vocabulary is learnt long before the budget is spent
MAX_PASSES = 60
PIECES_PER_WORD = 1.5
PRETRAINING_SHARE = 0.1


def _shape(width: int, heads: int, feed_forward: int, encoder: int, decoder: int) -> dict[str, int]:
    return {
        "width": width,
        "heads": heads,
        "feed_forward": feed_forward,
        "encoder_layers": encoder,
        "decoder_layers": decoder,
    }


@dataclass(frozen=True)
class Sizing:
    size: CorpusSize
    hardware: Hardware  # resolved

    @cached_property
    def on_gpu(self) -> bool:
        return self.hardware.accelerator == "cuda"

    @property
    def toy(self) -> bool:
        return self.size.distinct_words < 2000

    @property
    def vocabulary(self) -> int:
        return min(max(2000, 500 * round(7 * self.size.words**0.5 / 500)), 60_000 if self.on_gpu else 8000)

    @property
    def architecture(self) -> dict[str, int]:
        if self.toy:
            return _shape(96, 4, 256, 2, 2)
        if not self.on_gpu:
            return _shape(192, 4, 512, 3, 2)
        if self.size.words < 2e6:
            return _shape(256, 4, 1024, 4, 4)
        return _shape(512, 8, 2048, 6, 6) if self.size.words < 2e8 else _shape(1024, 8, 4096, 6, 6)

    @property
    def gru(self) -> dict[str, Any]:
        """On a GPU, the sizes of Artetxe et al. (2018)."""
        width, embedding, layers = (
            (96, 48, 1) if self.toy else (600, 300, 2) if self.on_gpu else (192, 100, 2)
        )
        return {
            "width": width,
            "embedding": embedding,
            "encoder_layers": layers,
            "decoder_layers": layers,
            "dropout": 0.3 if width == 600 else 0.1,
            "frozen_embeddings": True,
        }

    def training_tokens(self, shape: Shape, vocabulary: int) -> float:
        """Target tokens for a whole run."""
        budget = BUDGET[self.hardware.accelerator, self.hardware.precision == "bf16-mixed"]
        needed = (
            self.size.distinct_words * TOKENS_PER_DISTINCT_WORD * (20 if self.on_gpu and not self.toy else 1)
        )
        affordable = budget / shape.multiplications(vocabulary)
        if isinstance(shape, Architecture) and shape.bert:
            affordable = max(affordable, MIN_TOKENS)
        return min(affordable, needed, MAX_PASSES * PIECES_PER_WORD * self.size.words)

    def optimization(self, shape: Shape, total_tokens: float, share: float) -> dict[str, Any]:
        """For a stage with this share of the run. Batches grow with the root of the run's length."""
        tokens = min(max(500, 100 * round(total_tokens**0.5 / 200)), 20_000)
        schedule = {"tokens": tokens, "steps": max(1, round(share * total_tokens / tokens))}
        if isinstance(shape, Architecture) and shape.bert:
            return schedule | fine_tuning(shape)
        rate = round(0.08 * shape.width**-0.5, 5)
        return schedule | {
            "optimizer": "muon",
            "learning_rate": rate,
            "weight_decay": 0.05,
            "decay": "linear",
        }
