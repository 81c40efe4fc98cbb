"""Stages that prepare text for every system."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from unmt.data import demo
from unmt.data.corpora import Files, read_aligned
from unmt.data.monolingual import choose_held_out, training_sentences
from unmt.data.orthography import Orthography
from unmt.data.sentences import split_sentences
from unmt.data.text import read_lines, read_raw_lines, write_lines
from unmt.data.words import WordCorpus
from unmt.pipeline.stage import Facts, Stage, Workspace, unkeyed

SAMPLE = 1_000_000  # sentences per language from which orthography and subwords are learnt


@dataclass(frozen=True)
class Monolingual(Stage):
    """One language's training sentences, held-out sentences and orthography."""

    language: str = unkeyed()
    file: Path
    excluded: tuple[Path, ...]  # validation and test files

    @property
    def name(self) -> str:
        return f"text.{self.language}"

    def run(self, work: Workspace) -> Facts:
        excluded = {s for path in self.excluded for line in read_lines(path) for s in split_sentences(line)}
        dropped: Counter[str] = Counter()
        everything = work.scratch / "sentences.txt"
        write_lines(everything, training_sentences(read_lines(self.file), excluded, dropped))
        held_out = dict.fromkeys(choose_held_out(read_raw_lines(everything), str(self.file)))
        write_lines(work.output / "held_out.txt", held_out)
        write_lines(work.output / "train.txt", (s for s in read_raw_lines(everything) if s not in held_out))

        lengths = Counter(sentence.count(" ") + 1 for sentence in self.sentences(work.output))
        orthography = Orthography.learn(self.sample(work.output))
        orthography.save(work.output / "orthography.json")
        return {
            "sentences": lengths.total(),
            "words": sum(length * count for length, count in lengths.items()),
            "distinct_words": len(orthography.forms),
            "held_out": len(held_out),
            "dropped": dict(dropped),
        }

    @staticmethod
    def sentences(folder: Path) -> Iterator[str]:
        return read_raw_lines(folder / "train.txt")

    @staticmethod
    def sample(folder: Path, size: int = SAMPLE) -> Iterator[str]:
        """At most `size` training sentences, evenly spread."""
        total = sum(1 for _ in Monolingual.sentences(folder))
        return islice(Monolingual.sentences(folder), 0, None, -(-total // size))

    @staticmethod
    def held_out(folder: Path) -> list[str]:
        return list(read_raw_lines(folder / "held_out.txt"))

    @staticmethod
    def orthography(folder: Path) -> Orthography:
        return Orthography.load(folder / "orthography.json")


@dataclass(frozen=True)
class Words(Stage):
    """A language's training sentences as word ids."""

    text: Monolingual

    @property
    def name(self) -> str:
        return f"words.{self.text.language}"

    def run(self, work: Workspace) -> None:
        WordCorpus.from_lines(Monolingual.sentences(work.folder_of(self.text))).save(work.output / "corpus")

    def load(self, work: Workspace) -> WordCorpus:
        return WordCorpus.load(work.folder_of(self) / "corpus")


@dataclass(frozen=True)
class DisjointHalves(Stage):
    """Two monolingual files, `mono.LANGUAGE`, that share no line of a parallel corpus."""

    parallel: Files
    seed: int

    name = "halves"

    def run(self, work: Workspace) -> None:
        sides = read_aligned(self.parallel)
        order = np.random.default_rng(self.seed).permutation(len(next(iter(sides.values()))))
        for language, half in zip(sorted(sides), np.array_split(order, 2), strict=True):
            write_lines(work.output / f"mono.{language}", (sides[language][i] for i in half))


@dataclass(frozen=True)
class DemoText(Stage):
    """The synthetic corpus as `SET.LANGUAGE`. No two sets, and no two monolingual files, share a sentence pair."""

    sentences: int
    seed: int

    name = "demo"

    def run(self, work: Workspace) -> None:
        sizes = {"test": 300, "valid": 100, "parallel": self.sentences}
        text = demo.generate(sum(sizes.values()) + len(demo.LANGUAGES) * self.sentences, self.seed)
        for number, language in enumerate(demo.LANGUAGES):
            lines = iter(text[language])
            for name, size in sizes.items():
                write_lines(work.output / f"{name}.{language}", islice(lines, size))
            own = islice(lines, number * self.sentences, (number + 1) * self.sentences)
            write_lines(work.output / f"mono.{language}", own)
