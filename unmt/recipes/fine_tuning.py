"""Defaults for training on from a hub model's weights, which the rates for a new network would wipe out."""

from unmt.models.architecture import Architecture
from unmt.options import Overrides

MIN_TOKENS = 1_000_000  # in a run, whatever they cost: cross-attention starts at random, and learns slowly


def fine_tuning(shape: Architecture) -> Overrides:
    """BERT's own optimiser and rate (1e-4 at a width of 768; higher for narrower models)."""
    return {
        "optimizer": "adam",
        "learning_rate": round(0.0768 / shape.width, 6),
        "weight_decay": 0.01,
        "decay": "linear",
        "warmup": 0.1,
        "clip": 1.0,
    }
