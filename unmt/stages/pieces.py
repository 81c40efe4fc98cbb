"""Stages that turn text into memory-mapped piece ids for the neural systems."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from unmt.console import block_progress
from unmt.data.piece_encoder import PieceEncoder
from unmt.data.ragged import Ragged
from unmt.data.ragged_writer import ragged_writer
from unmt.data.subwords import BATCH, END, MAX_PIECES, Subwords
from unmt.data.text import as_block, read_lines
from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.processes import process_map
from unmt.smt.alignment import align
from unmt.smt.lexical import conditional, link_counts
from unmt.stages.pairs import PairedText
from unmt.stages.text import Monolingual
from unmt.streams.base import Pairs

ALIGNED_PAIRS = 50_000  # per direction
SAMPLE_PER_PIECE = 10  # sentences of each language from which the vocabulary is learnt
MIN_SAMPLE = 50_000


def sample_rows(prefix: Path, size: int) -> Ragged:
    """At most `size` rows of a stored corpus, evenly spread."""
    rows = Ragged.load(prefix)
    return rows.take(np.linspace(0, len(rows), min(size, len(rows)), endpoint=False).astype(np.int64))


@dataclass(frozen=True)
class JointVocabulary(Stage):
    texts: Mapping[str, Monolingual]
    size: int

    name = "subwords"
    version = 2

    @property
    def summary(self) -> str:
        return f"up to {self.size:,} joint BPE pieces"

    def run(self, work: Workspace) -> Facts:
        folders = {language: work.folder_of(text) for language, text in self.texts.items()}
        orthographies = {language: Monolingual.orthography(folder) for language, folder in folders.items()}
        sentences = (
            orthographies[language].truecase(sentence)
            for language, folder in folders.items()
            for sentence in Monolingual.sample(folder, max(MIN_SAMPLE, SAMPLE_PER_PIECE * self.size))
        )
        subwords = Subwords.learn(sentences, self.size)
        Vocabulary(subwords, orthographies).save(work.output)
        return {"pieces": len(subwords)}


@dataclass(frozen=True)
class Pieces(Stage):
    """A language's `train` and `held_out` sentences as piece ids, and which pieces it uses."""

    vocabulary: Stage | Path
    text: Monolingual
    language: str

    version = 2

    @property
    def name(self) -> str:
        return f"pieces.{self.language}"

    def run(self, work: Workspace) -> None:
        vocabulary, text = work.folder_of(self.vocabulary), work.folder_of(self.text)
        used = np.arange(len(Subwords.load(vocabulary))) == END
        held_out = as_block(Monolingual.held_out(text))
        tasks = chain([held_out], block_progress(Monolingual.blocks(text), self.name))
        encoded = process_map(PieceEncoder(vocabulary, self.language), tasks)
        for name, blocks in ("held_out", [next(encoded)]), ("train", encoded):
            with ragged_writer(work.output / name) as append:
                for rows in blocks:
                    append(rows)
                    used[rows.values] = True
        np.save(work.output / "used.npy", used)


class PairStage(Stage):
    """Writes sentence pairs as piece ids."""

    vocabulary: Stage | Path
    src: str
    tgt: str
    objective: ClassVar[str]

    def pairs(self, work: Workspace, languages: list[str]) -> Pairs:
        folder = work.folder_of(self)
        src, tgt = map(languages.index, (self.src, self.tgt))
        return Pairs(src, tgt, folder / "sources", folder / "targets", self.objective)

    def encode(self, work: Workspace, sources: Iterable[str], targets: Iterable[str]) -> Facts:
        vocabulary = Vocabulary.load(work.folder_of(self.vocabulary))
        kept = dropped = 0
        with (
            ragged_writer(work.output / "sources") as first,
            ragged_writer(work.output / "targets") as second,
        ):
            for block in batched(zip(sources, targets, strict=True), BATCH):
                left, right = map(vocabulary.encode, zip(*block, strict=True), (self.src, self.tgt))
                usable = np.flatnonzero(np.maximum(left.lengths, right.lengths) <= MAX_PIECES)
                first(left.take(usable))
                second(right.take(usable))
                kept, dropped = kept + len(usable), dropped + len(block) - len(usable)
        if not kept:
            raise UserError(f"{self.name}: no sentence pair has at most {MAX_PIECES} subwords on both sides")
        return {"pairs": kept, "dropped": {"over-long pairs": dropped}}


@dataclass(frozen=True)
class ParallelPairs(PairStage):
    vocabulary: Stage | Path
    src: str
    tgt: str
    text: PairedText

    objective = "parallel"

    @property
    def name(self) -> str:
        return f"parallel.{self.src}-{self.tgt}"

    def run(self, work: Workspace) -> Facts:
        files = self.text.written(work)
        return self.encode(work, read_lines(files[self.src]), read_lines(files[self.tgt]))


@dataclass(frozen=True)
class PieceTranslations(Stage):
    """p(piece | piece) across the languages, from word-aligning the pieces of sentence pairs."""

    pairs: tuple[PairStage, ...]

    name = "piece_translations"
    version = 2

    def run(self, work: Workspace) -> None:
        size = len(Subwords.load(work.folder_of(self.pairs[0].vocabulary)))

        def sample(stage: PairStage, language: str) -> Ragged:
            side = "sources" if language == stage.src else "targets"
            return sample_rows(work.folder_of(stage) / side, ALIGNED_PAIRS)

        links = sparse.csr_array((size, size))
        for languages in sorted({tuple(sorted((stage.src, stage.tgt))) for stage in self.pairs}):
            stages = [stage for stage in self.pairs if stage.src in languages and stage.tgt in languages]
            first, second = (
                Ragged.concatenate([sample(s, language) for s in stages]) for language in languages
            )
            links += link_counts(align(first, second), size, size)[:size, :size]
        sparse.save_npz(work.output / "translations.npz", conditional(links + links.T))

    def load(self, work: Workspace) -> sparse.csr_array:
        return sparse.load_npz(work.folder_of(self) / "translations.npz")
