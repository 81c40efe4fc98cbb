"""What a recipe is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unmt.data.corpora import Corpora
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.embeddings.mappings import MappingSettings
from unmt.errors import UserError
from unmt.hardware import Hardware
from unmt.options import Overrides
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage
from unmt.recipes.sources import Source
from unmt.recipes.supervision import Supervision
from unmt.stages.text import Monolingual, PairedText, ParallelText


@dataclass(frozen=True)
class CorpusSize:
    """Over all languages."""

    sentences: int
    words: int
    distinct_words: int


@dataclass(frozen=True)
class Job:
    direction: tuple[str, str]  # as the user named it; systems learn both
    corpora: Corpora
    texts: Mapping[str, Monolingual]  # already built, so that sizes can follow them
    size: CorpusSize
    hardware: Hardware
    model: Overrides
    mapping: CooccurrenceSettings | MappingSettings
    supervision: Supervision
    seed: int

    @cached_property
    def parallel(self) -> ParallelText:
        return ParallelText(self.corpora.parallel, self.corpora.references(*self.texts), self.texts)

    @cached_property
    def real_pairs(self) -> PairedText | None:
        """The sentence pairs that `supervision` adds to an unsupervised system."""
        return None


@dataclass(frozen=True)
class Plan:
    model: Stage  # writes the model folder
    lexicons: Stage | None = None


class Recipe(ABC):
    """Subclasses are frozen dataclasses, whose fields are the options under `system.`."""

    def corpora(self, source: Source, cache: Cache) -> Corpora:
        return source.corpora(cache)

    def text_files(self, corpora: Corpora, language: str) -> tuple[Path, ...]:
        """Where a language's monolingual text comes from."""
        if language not in corpora.monolingual:
            raise UserError(f"no monolingual {language} text: set data.mono_src and data.mono_tgt")
        return (corpora.monolingual[language],)

    @abstractmethod
    def plan(self, job: Job) -> Plan:
        """Wire the stages and check their settings. Nothing is trained yet."""


def parallel_and_monolingual(system: str, corpora: Corpora, language: str) -> tuple[Path, ...]:
    """The text of a supervised system."""
    if not corpora.parallel:
        raise UserError(f"system={system} needs data.parallel")
    return tuple(files[language] for files in (corpora.parallel, corpora.monolingual) if language in files)
