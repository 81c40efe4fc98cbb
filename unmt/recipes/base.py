"""What a recipe is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from unmt.data.corpora import Corpora
from unmt.hardware import Hardware
from unmt.options import Overrides
from unmt.pipeline.stage import Stage
from unmt.stages.text import Monolingual


@dataclass(frozen=True)
class CorpusSize:
    """Over all languages."""

    sentences: int
    words: int
    distinct_words: int


@dataclass(frozen=True)
class Job:
    corpora: Corpora
    texts: Mapping[str, Monolingual]  # already built, so that sizes can follow them
    size: CorpusSize
    hardware: Hardware
    model: Overrides
    mapping: Any
    seed: int


@dataclass(frozen=True)
class Plan:
    model: Stage  # writes the model folder
    lexicon: Stage | None = None  # writes lexicon.SRC-TGT.tsv both ways
    supervision: str = "none"


class Recipe(ABC):
    """Subclasses are frozen dataclasses, whose fields are the options under `system.`."""

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """Wire the stages and check their settings. Nothing is trained yet."""
