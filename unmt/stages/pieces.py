"""Stages that turn text into memory-mapped piece ids for the neural systems."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import sparse

from unmt.console import progress
from unmt.data.ragged import Ragged
from unmt.data.sentences import split_to_fit
from unmt.data.streams import Pairs
from unmt.data.subwords import END, MAX_PIECES, Subwords
from unmt.data.text import read_lines
from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.smt.alignment import align
from unmt.smt.lexical import conditional, link_counts
from unmt.stages.text import Monolingual, PairedText

ALIGNED_PAIRS = 100_000  # per direction


@dataclass(frozen=True)
class JointVocabulary(Stage):
    texts: Mapping[str, Monolingual]
    size: int

    name = "subwords"

    @property
    def summary(self) -> str:
        return f"up to {self.size:,} joint BPE pieces"

    def run(self, work: Workspace) -> Facts:
        folders = {language: work.folder_of(text) for language, text in self.texts.items()}
        orthographies = {language: Monolingual.orthography(folder) for language, folder in folders.items()}
        sentences = (
            orthographies[language].truecase(sentence)
            for language, folder in folders.items()
            for sentence in Monolingual.sample(folder)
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

    @property
    def name(self) -> str:
        return f"pieces.{self.language}"

    def run(self, work: Workspace) -> None:
        vocabulary, text = Vocabulary.load(work.folder_of(self.vocabulary)), work.folder_of(self.text)
        used = np.arange(len(vocabulary.subwords)) == END
        for name, sentences in (
            ("held_out", Monolingual.held_out(text)),
            ("train", Monolingual.sentences(text)),
        ):
            pieces = (piece for s in sentences for piece in split_to_fit(s, vocabulary.subwords.fits))
            rows = vocabulary.encode(progress(pieces, self.name), self.language)
            rows.save(work.output / name)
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
        sides = {
            "sources": vocabulary.encode(sources, self.src),
            "targets": vocabulary.encode(targets, self.tgt),
        }
        lengths = np.stack([side.lengths for side in sides.values()])
        usable = np.flatnonzero(lengths.max(0) <= MAX_PIECES)
        if not len(usable):
            raise UserError(f"{self.name}: no sentence pair has at most {MAX_PIECES} subwords on both sides")
        for name, side in sides.items():
            side.take(usable).save(work.output / name)
        return {"pairs": len(usable), "dropped": {"over-long pairs": lengths.shape[1] - len(usable)}}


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

    def run(self, work: Workspace) -> None:
        size = len(Subwords.load(work.folder_of(self.pairs[0].vocabulary)))

        def sample(stage: PairStage, language: str) -> Ragged:
            rows = Ragged.load(work.folder_of(stage) / ("sources" if language == stage.src else "targets"))
            return rows.take(np.arange(0, len(rows), -(-len(rows) // ALIGNED_PAIRS)))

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
