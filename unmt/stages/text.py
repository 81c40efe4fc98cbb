"""Stages that prepare text for every system."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np

from unmt.console import block_progress, progress
from unmt.corpora import demo
from unmt.corpora.files import ENCODING_OPTION, Files, aligned_in, aligned_rows, read_aligned, write_aligned
from unmt.corpora.monolingual import choose_held_out, training_block
from unmt.corpora.parallel import training_pairs
from unmt.corpora.references import References
from unmt.data.orthography import Orthography
from unmt.data.text import (
    Encoding,
    as_block,
    as_blocks,
    lines_of,
    read_blocks,
    read_lines,
    read_quickly,
    read_raw_lines,
    refuse_utf8,
    write_lines,
)
from unmt.data.words import WordCorpus, count_words
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.processes import process_map

SAMPLE = 1_000_000  # sentences per language from which orthography and subwords are learnt


@dataclass(frozen=True)
class Utf8Copy(Stage):
    """A user's file in another encoding as UTF-8, which is all that later stages read."""

    file: Path
    encoding: Encoding
    filename: str  # the original's without compression, so that later messages still name it

    @property
    def name(self) -> str:
        return f"utf8.{self.filename}"

    def run(self, work: Workspace) -> None:
        refuse_utf8(self.file, self.encoding)
        write_lines(work.output / self.filename, read_raw_lines(self.file, self.encoding))


@dataclass(frozen=True)
class Monolingual(Stage):
    """One language's training sentences, held-out sentences and orthography."""

    language: str = field(compare=False)
    files: tuple[Path, ...]  # a line that an earlier file has is not taken again
    excluded: tuple[Path, ...]  # validation and test files

    version = 5

    @property
    def name(self) -> str:
        return f"text.{self.language}"

    def run(self, work: Workspace) -> Facts:
        dropped: Counter[str] = Counter()
        everything, total, words = work.scratch / "sentences.txt", 0, 0.0

        def cleaned() -> Iterator[str]:
            nonlocal total, words
            clean = partial(training_block, _references(self.excluded))
            with everything.open("wb") as file:
                for block, block_words, left_out in process_map(clean, self._blocks(dropped)):
                    file.write(block)
                    dropped.update(left_out)
                    total, words = total + block.count(b"\n"), words + block_words
                    yield from lines_of(block)

        def trained() -> Iterator[str]:
            nonlocal total, words
            with (work.output / "train.txt").open("wb") as file:
                for sentences in map(lines_of, read_blocks(everything)):
                    for sentence in filter(held_out.__contains__, sentences):
                        total, words = total - 1, words - count_words(sentence)
                    kept = list(filterfalse(held_out.__contains__, sentences))
                    file.write(as_block(kept))
                    yield from kept

        name = " and ".join(map(str, self.files))
        held_out = dict.fromkeys(choose_held_out(progress(cleaned(), self.name), name))
        write_lines(work.output / "held_out.txt", held_out)
        orthography = Orthography.learn(_evenly(trained(), total, SAMPLE))
        orthography.save(work.output / "orthography.json")
        return {
            "sentences": total,
            "words": round(words),
            "distinct_words": len(orthography.forms),
            "held_out": len(held_out),
            "dropped": dict(dropped),
        }

    def _blocks(self, dropped: Counter[str]) -> Iterator[bytes]:
        encoding = Encoding(option=ENCODING_OPTION)
        if len(self.files) == 1:
            return read_blocks(self.files[0], encoding)
        return as_blocks(self._unrepeated_lines(encoding, dropped))

    def _unrepeated_lines(self, encoding: Encoding, dropped: Counter[str]) -> Iterator[str]:
        earlier: set[int] = set()
        for number, path in enumerate(self.files, 1):
            own = set()
            for line in read_lines(path, encoding):
                if line and earlier and _fingerprint(line) in earlier:
                    dropped["lines that the parallel text has too"] += 1
                    continue
                if number < len(self.files):
                    own.add(_fingerprint(line))
                yield line
            earlier |= own

    @staticmethod
    def blocks(folder: Path) -> Iterator[bytes]:
        return read_blocks(folder / "train.txt")

    @staticmethod
    def sentences(folder: Path) -> Iterator[str]:
        return read_quickly(folder / "train.txt")

    @staticmethod
    def sample(folder: Path, size: int = SAMPLE) -> Iterator[str]:
        """At most `size` training sentences, evenly spread."""
        total = sum(block.count(b"\n") for block in Monolingual.blocks(folder))
        return _evenly(Monolingual.sentences(folder), total, size)

    @staticmethod
    def held_out(folder: Path) -> list[str]:
        return list(read_raw_lines(folder / "held_out.txt"))

    @staticmethod
    def orthography(folder: Path) -> Orthography:
        return Orthography.load(folder / "orthography.json")


class PairedText(Stage):
    """Writes real sentence pairs as `text.LANGUAGE`."""

    def written(self, work: Workspace) -> Files:
        return aligned_in(work.folder_of(self))


@dataclass(frozen=True)
class ParallelText(PairedText):
    """Sentence pairs with text on both sides, and no validation, test or held-out sentence on either."""

    files: Files
    excluded: tuple[Path, ...]
    texts: Mapping[str, Monolingual]  # for their held-out sentences

    version = 3

    @property
    def name(self) -> str:
        return f"parallel.{'+'.join(self.files)}"

    @property
    def supervision(self) -> str:
        return f"parallel text ({'-'.join(self.files)})"

    def run(self, work: Workspace) -> Facts:
        held_out = {s for stage in self.texts.values() for s in Monolingual.held_out(work.folder_of(stage))}
        dropped: Counter[str] = Counter()
        lines = progress(aligned_rows(self.files), self.name)
        pairs = training_pairs(lines, _references(self.excluded), held_out, dropped)
        kept = write_aligned(work.output, self.files, pairs)
        if not kept:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
            names = " and ".join(map(str, self.files.values()))
            raise UserError(f"{names} have no pair to train on, only {reasons}")
        return {"pairs": kept, "dropped": dict(dropped)}


def _evenly(sentences: Iterable[str], total: int, size: int) -> Iterator[str]:
    """`size` in every `total`."""
    return (sentence for i, sentence in enumerate(sentences) if i * size % total < size)


def _fingerprint(line: str) -> int:
    return int.from_bytes(hashlib.blake2b(line.encode(), digest_size=10).digest())


def _references(files: tuple[Path, ...]) -> References:
    return References(line for path in files for line in read_lines(path))


@dataclass(frozen=True)
class Words(Stage):
    """A language's training sentences as word ids."""

    text: Monolingual

    version = 3

    @property
    def name(self) -> str:
        return f"words.{self.text.language}"

    def run(self, work: Workspace) -> None:
        blocks = Monolingual.blocks(work.folder_of(self.text))
        WordCorpus.from_blocks(block_progress(blocks, self.name)).save(work.output / "corpus")

    def load(self, work: Workspace) -> WordCorpus:
        return self.read(work.folder_of(self))

    @staticmethod
    def read(folder: Path) -> WordCorpus:
        return WordCorpus.load(folder / "corpus")


@dataclass(frozen=True)
class DisjointHalves(Stage):
    """Two monolingual files, `mono.LANGUAGE`, that share no line of a parallel corpus.

    With a pivot language, `pivot.LANGUAGE` has that half's lines in the pivot.
    """

    parallel: Files
    seed: int
    pivot: Path | None = None

    name = "halves"

    def run(self, work: Workspace) -> None:
        sides = read_aligned(self.parallel)
        order = np.random.default_rng(self.seed).permutation(len(next(iter(sides.values()))))
        for language, half in zip(sorted(sides), np.array_split(order, 2), strict=True):
            write_lines(work.output / f"mono.{language}", (sides[language][i] for i in half))
            if self.pivot:
                lines = list(read_lines(self.pivot))
                write_lines(work.output / f"pivot.{language}", (lines[i] for i in half))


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
