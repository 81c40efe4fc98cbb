"""Stages that induce a lexicon for each direction."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

from unmt.data.words import WordCorpus
from unmt.embeddings import cooccurrence, mappings
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.embeddings.device import Device, device_of
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.mappings import MappingSettings
from unmt.embeddings.names import keep_names
from unmt.embeddings.seeds import NO_SEEDS, Seeds, add_seeds
from unmt.embeddings.skipgram import VectorSettings, train_vectors
from unmt.embeddings.vectors import write_vectors
from unmt.hardware import Hardware
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.seeds import WordPairs
from unmt.stages.text import Monolingual, Words
from unmt.threads import thread_map

WEAK = 1.5  # times the quality below which a mapping is refused
COVERAGE = 0.2  # seeds for this share of the running words make a lexicon, however poor the mapping


@dataclass(frozen=True)
class WordVectors(Stage):
    """Word and phrase vectors, in word2vec's text format."""

    words: Mapping[str, Words]
    settings: VectorSettings
    seed: int

    name = "vectors"
    extra = "vectors"
    results = "vectors.*.txt"

    def run(self, work: Workspace) -> None:
        def train(language: str) -> None:
            vectors = train_vectors(self.words[language].load(work), self.settings, self.seed)
            write_vectors(vectors, work.output / f"vectors.{language}.txt")

        list(thread_map(train, self.words))


@dataclass(frozen=True)
class Lexicons(Stage):
    words: Mapping[str, Words]
    seeds: tuple[WordPairs, ...]
    settings: CooccurrenceSettings | MappingSettings
    seed: int
    hardware: Hardware = field(default=Hardware("cpu"), compare=False, kw_only=True)

    name = "lexicon"
    version = 2
    results = "lexicon.*.tsv"

    @abstractmethod
    def induce(
        self, work: Workspace, corpora: list[WordCorpus], seeds: Seeds, device: Device
    ) -> Induction: ...

    def given(self, work: Workspace) -> Seeds:
        return sum((stage.load(work) for stage in self.seeds), NO_SEEDS)

    def run(self, work: Workspace) -> Facts:
        corpora, seeds = [stage.load(work) for stage in self.words.values()], self.given(work)
        carried = seeds.coverage(corpora) >= COVERAGE
        stage = replace(self, settings=replace(self.settings, min_quality=0)) if carried else self
        found = stage.induce(work, corpora, seeds, device := device_of(self.hardware))
        device.release()
        orthographies = [Monolingual.orthography(work.folder_of(stage.text)) for stage in self.words.values()]
        found = add_seeds(keep_names(found, corpora, orthographies), seeds, corpora)
        for (src, tgt), lexicon in zip(
            permutations(self.words, 2), (found.forward, found.backward), strict=True
        ):
            lexicon.save(work.output / src)
            lexicon.write_tsv(work.output / f"lexicon.{src}-{tgt}.tsv")
        facts: Facts = {"quality": round(float(found.quality), 3)}
        if found.quality < WEAK * self.settings.min_quality:
            advice = "words without a seed may be wrong" if carried else "read the lexicon before trusting it"
            facts["warnings"] = [f"the mapping is weak (quality {found.quality:.2f}); {advice}"]
        return facts

    @staticmethod
    def read(folder: Path, src: str) -> Lexicon:
        return Lexicon.load(folder / src)


@dataclass(frozen=True)
class CooccurrenceLexicons(Lexicons):
    settings: CooccurrenceSettings

    def induce(self, work: Workspace, corpora: list[WordCorpus], seeds: Seeds, device: Device) -> Induction:
        a, b = corpora
        return cooccurrence.induce(a, b, self.settings, self.seed, seeds, device)


@dataclass(frozen=True)
class MappedLexicons(Lexicons):
    settings: MappingSettings
    vectors: Mapping[str, WordVectors | Path]  # in the order of `words`

    @property
    def extra(self) -> str:
        return "faiss" if self.settings.faiss else ""

    def induce(self, work: Workspace, corpora: list[WordCorpus], seeds: Seeds, device: Device) -> Induction:
        a, b = (
            source if isinstance(source, Path) else work.folder_of(source) / f"vectors.{language}.txt"
            for language, source in self.vectors.items()
        )
        return mappings.induce(a, b, self.settings, self.seed, seeds, device)
