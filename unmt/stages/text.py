"""Stages that prepare a language's own text for every system."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path

from unmt.console import block_progress
from unmt.corpora.files import ENCODING_OPTION
from unmt.corpora.monolingual import HeldOut, evenly, training_block
from unmt.corpora.references import References
from unmt.data.orthography import Orthography
from unmt.data.text import (
    Encoding,
    as_blocks,
    lines_of,
    read_blocks,
    read_lines,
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
        everything, held_out, words = work.scratch / "sentences.txt", HeldOut(), 0.0
        clean = partial(training_block, References.of(self.excluded))
        blocks = block_progress(self._blocks(dropped), self.name)
        with everything.open("wb") as file:
            for block, block_words, left_out in process_map(clean, blocks):
                file.write(block)
                held_out.see(block)
                dropped.update(left_out)
                words += block_words
        withheld = dict.fromkeys(held_out.choose(" and ".join(map(str, self.files))), 0)
        write_lines(work.output / "held_out.txt", map(bytes.decode, withheld))
        trained = _copy_without(withheld, everything, work.output / "train.txt")
        orthography = Orthography.from_blocks(evenly(trained, held_out.total, SAMPLE))
        orthography.save(work.output / "orthography.json")
        return {
            "sentences": held_out.total - sum(withheld.values()),
            "words": round(words - sum(n * count_words(line.decode()) for line, n in withheld.items())),
            "distinct_words": len(orthography.forms),
            "held_out": len(withheld),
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
    def sample(folder: Path, size: int = SAMPLE) -> Iterator[str]:
        """At most `size` training sentences, evenly spread."""
        total = sum(block.count(b"\n") for block in Monolingual.blocks(folder))
        return chain.from_iterable(map(lines_of, evenly(Monolingual.blocks(folder), total, size)))

    @staticmethod
    def held_out(folder: Path) -> list[str]:
        return list(read_raw_lines(folder / "held_out.txt"))

    @staticmethod
    def orthography(folder: Path) -> Orthography:
        return Orthography.load(folder / "orthography.json")


def _copy_without(withheld: dict[bytes, int], source: Path, target: Path) -> Iterator[bytes]:
    """The blocks, as they are written. `withheld` counts how often each of its lines was left out."""
    with target.open("wb") as file:
        for block in read_blocks(source):
            lines = block.split(b"\n")[:-1]
            for line in filter(withheld.__contains__, lines):
                withheld[line] += 1
            file.write(kept := b"\n".join([*filterfalse(withheld.__contains__, lines), b""]))
            yield kept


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
