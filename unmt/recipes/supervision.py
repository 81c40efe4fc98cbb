"""The options under `supervision.`: what an unsupervised system is given beyond its two monolingual files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Supervision:
    """With the defaults, nothing."""
