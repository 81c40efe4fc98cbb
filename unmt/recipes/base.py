"""What a recipe is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unmt.corpora.files import Corpora
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.embeddings.mappings import MappingSettings
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.hardware import Hardware
from unmt.options import Overrides
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage
from unmt.recipes.sources import Source
from unmt.recipes.supervision import Supervision
from unmt.stages.encoding import DistinctSentences, Encoded, FrequentWords
from unmt.stages.mining import MinedPairs
from unmt.stages.pairs import JoinedPairs, PairedText, ParallelText, SampledText
from unmt.stages.seeds import AlignedWords, DictionaryPairs, EncoderWords, SeedDictionary, WordPairs
from unmt.stages.text import Monolingual, Words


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
    def words(self) -> dict[str, Words]:
        return {language: Words(text) for language, text in self.texts.items()}

    @cached_property
    def parallel(self) -> ParallelText:
        sources = self.corpora.parallel, self.corpora.references(*self.texts), self.texts
        size = self.supervision.pairs
        return SampledText(*sources, size) if size and size != "all" else ParallelText(*sources)

    @cached_property
    def dictionary(self) -> SeedDictionary | None:
        path = self.supervision.dictionary
        return SeedDictionary(self.words, path, self.direction) if path else None

    @cached_property
    def given_pairs(self) -> ParallelText | None:
        return self.parallel if self.supervision.pairs else None

    @cached_property
    def encoded(self) -> dict[str, Encoded]:
        options = self.supervision
        if options.encoder is None:
            return {}
        encoder = EncoderSource.find(options.encoder, "supervision.encoder", self.texts)
        return {
            language: Encoded(
                DistinctSentences(language, text, options.sentences),
                FrequentWords(language, text, options.words),
                language,
                encoder,
                options.layer,
                self.hardware,
            )
            for language, text in self.texts.items()
        }

    @cached_property
    def mined(self) -> MinedPairs | None:
        options = self.supervision
        return MinedPairs(self.encoded, options.threshold, fewest=1) if options.mining else None

    @cached_property
    def encoder_words(self) -> EncoderWords | None:
        used = self.encoded and self.supervision.lexicon
        return EncoderWords(self.words, tuple(self.encoded.values())) if used else None

    @cached_property
    def real_pairs(self) -> PairedText | None:
        """The sentence pairs that `supervision` adds to an unsupervised system."""
        return _joined(self.given_pairs, self.mined)

    @cached_property
    def pairs_and_entries(self) -> PairedText | None:
        """`real_pairs` for a system without a lexicon, which takes a dictionary's entries as short pairs."""
        return _joined(self.real_pairs, DictionaryPairs(self.dictionary) if self.dictionary else None)

    @cached_property
    def seeds(self) -> tuple[WordPairs, ...]:
        """The word pairs that `supervision` adds to the lexicon."""
        aligned = AlignedWords(self.words, self.real_pairs) if self.real_pairs else None
        return tuple(stage for stage in (self.dictionary, aligned, self.encoder_words) if stage)

    def check_supervision(self, stages: Sequence[Stage]) -> None:
        """Refuse an option under `supervision` that none of a plan's stages would use."""
        asked = {
            "supervision.pairs": self.given_pairs,
            "supervision.dictionary": self.dictionary,
            "supervision.mining": self.mined,
            "supervision.encoder (with supervision.lexicon=true)": self.encoder_words,
        }
        for option, stage in asked.items():
            if stage and stage not in stages:
                raise UserError(f"{option}: this system, with these options, has no use for it")


def _joined(*texts: PairedText | None) -> PairedText | None:
    parts = tuple(text for text in texts if text)
    return JoinedPairs(parts) if len(parts) > 1 else next(iter(parts), None)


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
