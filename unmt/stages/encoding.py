"""Stages that run a pretrained encoder over a text, once for both mining and the lexicon."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from unmt.data.ragged import load_array
from unmt.data.text import read_lines, read_raw_lines, write_lines
from unmt.data.words import has_words, is_word, lower
from unmt.embeddings.retrieval import Matrix
from unmt.embeddings.vectors import Vectors
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.hardware import Hardware
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.text import Monolingual

DEPTH = 2 / 3  # masked language models are most language-neutral about this far up


@dataclass(frozen=True)
class Lines(Stage):
    """Distinct lines to encode. As a stage of their own, they keep other changes from costing an encoding."""

    language: str

    def save(self, work: Workspace, lines: list[str], origin: object) -> Facts:
        if not lines:
            raise UserError(f"{origin} has no words")
        write_lines(work.output / "lines.txt", lines)
        return {"lines": len(lines)}

    def load(self, work: Workspace) -> list[str]:
        return list(read_raw_lines(work.folder_of(self) / "lines.txt"))


@dataclass(frozen=True)
class DistinctSentences(Lines):
    """Those that have words, of a file's lines or of an even sample of a language's training sentences."""

    text: Monolingual | Path
    limit: int = 0  # of the sample

    @property
    def name(self) -> str:
        return f"sentences.{self.language}"

    def run(self, work: Workspace) -> Facts:
        path = work.folder_of(self.text)
        lines = read_lines(path) if isinstance(self.text, Path) else Monolingual.sample(path, self.limit)
        return self.save(work, list(filter(has_words, dict.fromkeys(lines))), path)


@dataclass(frozen=True)
class FrequentWords(Lines):
    """In their usual case, the most frequent first."""

    text: Monolingual
    limit: int

    @property
    def name(self) -> str:
        return f"frequent_words.{self.language}"

    def run(self, work: Workspace) -> Facts:
        forms = Monolingual.orthography(work.folder_of(self.text)).forms.values()
        return self.save(work, list(islice(filter(is_word, forms), self.limit)), self.text.files[-1])


@dataclass(frozen=True)
class Encoded(Stage):
    """A vector for each line, and for each of `words` the mean of its vectors in those lines."""

    lines: Lines
    words: Lines | None
    language: str
    encoder: EncoderSource
    layer: int | None  # None is `DEPTH` of the way up
    hardware: Hardware = field(compare=False)
    precision: str = field(init=False)  # as the user set it, for the cache key

    def __post_init__(self) -> None:
        object.__setattr__(self, "precision", self.hardware.precision)

    @property
    def name(self) -> str:
        return f"encoded.{self.language}"

    @property
    def supervision(self) -> str:
        return self.encoder.supervision if self.encoder.is_hub else ""  # a folder of ours says its own

    def run(self, work: Workspace) -> Facts:
        lines, encoder = self.lines.load(work), self.encoder.load(self.hardware)
        layer = round(DEPTH * encoder.depth) if self.layer is None else self.layer
        shape = (1, len(lines), encoder.width)
        vectors = np.lib.format.open_memmap(work.output / "vectors.npy", "w+", np.float32, shape)
        words = self.words.load(work) if self.words else []
        found = encoder.embed(lines, self.language, [layer], [*map(lower, words)], vectors)
        vectors.flush()
        seen = np.flatnonzero(found.occurrences)
        write_lines(work.output / "words.txt", (words[i] for i in seen))
        np.save(work.output / "words.npy", found.words[0, seen])
        return {"layer": layer}

    def load(self, work: Workspace) -> Matrix:
        return load_array(work.folder_of(self) / "vectors.npy")[0]

    def word_vectors(self, work: Workspace) -> Vectors:
        folder = work.folder_of(self)
        return Vectors(list(read_raw_lines(folder / "words.txt")), load_array(folder / "words.npy"))
