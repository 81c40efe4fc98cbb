"""Stages that induce a lexicon for each direction."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from unmt.embeddings import cooccurrence, mappings
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.mappings import MappingSettings
from unmt.embeddings.names import keep_names
from unmt.embeddings.skipgram import VectorSettings, train_vectors
from unmt.embeddings.vectors import write_vectors
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.smt.threads import thread_map
from unmt.stages.text import Monolingual, Words

WEAK = 1.5  # times the quality below which a mapping is refused


@dataclass(frozen=True)
class WordVectors(Stage):
    """Word and phrase vectors, in word2vec's text format."""

    words: Mapping[str, Words]
    settings: VectorSettings
    seed: int

    name = "vectors"
    results = "vectors.*.txt"

    def run(self, work: Workspace) -> None:
        def train(language: str) -> None:
            vectors = train_vectors(self.words[language].load(work), self.settings, self.seed)
            write_vectors(vectors, work.output / f"vectors.{language}.txt")

        list(thread_map(train, self.words))


@dataclass(frozen=True)
class Lexicons(Stage):
    words: Mapping[str, Words]  # in the order of a seed dictionary's columns

    name = "lexicon"
    results = "lexicon.*.tsv"

    def save(self, work: Workspace, found: Induction, least: float) -> Facts:
        corpora = [stage.load(work) for stage in self.words.values()]
        orthographies = [Monolingual.orthography(work.folder_of(stage.text)) for stage in self.words.values()]
        found = keep_names(found, corpora, orthographies)
        for (src, tgt), lexicon in zip(
            permutations(self.words, 2), (found.forward, found.backward), strict=True
        ):
            lexicon.save(work.output / src)
            lexicon.write_tsv(work.output / f"lexicon.{src}-{tgt}.tsv")
        facts: Facts = {"quality": round(float(found.quality), 3)}
        if found.quality < WEAK * least:
            facts["warnings"] = [
                f"the mapping is weak (quality {found.quality:.2f}); read the lexicon before trusting it"
            ]
        return facts

    @staticmethod
    def read(folder: Path, src: str) -> Lexicon:
        return Lexicon.load(folder / src)


@dataclass(frozen=True)
class CooccurrenceLexicons(Lexicons):
    settings: CooccurrenceSettings
    seed: int

    def run(self, work: Workspace) -> Facts:
        a, b = (stage.load(work) for stage in self.words.values())
        return self.save(work, cooccurrence.induce(a, b, self.settings, self.seed), self.settings.min_quality)


@dataclass(frozen=True)
class MappedLexicons(Lexicons):
    vectors: Mapping[str, WordVectors | Path]  # in the same order
    settings: MappingSettings
    seed: int

    @property
    def supervision(self) -> str:
        return "seed dictionary" if getattr(self.settings, "dictionary", None) else ""

    def run(self, work: Workspace) -> Facts:
        a, b = (
            source if isinstance(source, Path) else work.folder_of(source) / f"vectors.{language}.txt"
            for language, source in self.vectors.items()
        )
        return self.save(work, mappings.induce(a, b, self.settings, self.seed), self.settings.min_quality)
