"""Stages that prepare a language's own text for every system."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse
from pathlib import Path

from unmt.console import block_progress, progress
from unmt.corpora.files import ENCODING_OPTION
from unmt.corpora.monolingual import choose_held_out, training_block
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
    write_lines,
)
from unmt.data.words import WordCorpus, count_words
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.processes import process_map

SAMPLE = 1_000_000  # sentences per language from which orthography and subwords are learnt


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
            clean = partial(training_block, References.of(self.excluded))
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


def _evenly(sentences: Iterable[str], total: int, size: int) -> Iterator[str]:
    """`size` in every `total`."""
    return (sentence for i, sentence in enumerate(sentences) if i * size % total < size)


def _fingerprint(line: str) -> int:
    return int.from_bytes(hashlib.blake2b(line.encode(), digest_size=10).digest())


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
