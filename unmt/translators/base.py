"""Raw text in, raw text out. Evaluation, synthetic corpora and the commands know a system only as this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import ClassVar, Self, overload

from unmt.data.sentences import join_sentences, split_sentences, split_to_fit
from unmt.data.text import chunks, normalize
from unmt.data.words import has_words
from unmt.errors import UserError
from unmt.threads import thread_map

CHUNK_CHARACTERS = 200_000  # text held at once while streaming


class Translator(ABC):
    overlap: ClassVar[int] = 1  # chunks of a stream that are under way at once

    @property
    @abstractmethod
    def directions(self) -> list[tuple[str, str]]:
        """The (source, target) language codes that this model translates between."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write everything `load` needs into an existing folder, with no pickles."""

    @abstractmethod
    def with_beam(self, beam: int) -> Self:
        """The same model, searching with this many hypotheses."""

    @abstractmethod
    def fits(self, sentence: str) -> bool:
        """Whether a sentence is short enough to be translated in one piece."""

    @abstractmethod
    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        """Translate normalised, non-empty sentences that fit, each independently of the others."""

    @overload
    def translate(self, text: str, src: str, tgt: str) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], src: str, tgt: str) -> list[str]: ...

    def translate(self, text: str | Iterable[str], src: str, tgt: str) -> str | list[str]:
        """Translate a string, keeping its line breaks, or a list of lines, giving as many back."""
        if isinstance(text, str):
            return "\n".join(self.stream(text.split("\n"), src, tgt))
        return list(self.stream(text, src, tgt))

    def stream(self, lines: Iterable[str], src: str, tgt: str) -> Iterator[str]:
        """One translation per line, in order and in bounded memory. Blank lines stay blank."""
        self.check_direction(src, tgt)
        translate = partial(self.translate_lines, src=src, tgt=tgt)
        return chain.from_iterable(thread_map(translate, chunks(lines, CHUNK_CHARACTERS), most=self.overlap))

    def check_direction(self, src: str, tgt: str) -> None:
        if (src, tgt) not in self.directions:
            known = ", ".join(f"{a} to {b}" for a, b in self.directions)
            raise UserError(f"this model cannot translate {src} to {tgt}; it translates {known}")

    def translate_lines(self, lines: list[str], src: str, tgt: str) -> list[str]:
        def settled(text: str) -> bool:
            return self.fits(text) or not has_words(text)

        pieces = [
            [piece for sentence in split_sentences(line) for piece in split_to_fit(sentence, settled)]
            for line in map(normalize, lines)
        ]
        # Each distinct piece is translated once. One with only numbers, addresses or symbols stays as it is.
        sources = list(filter(has_words, dict.fromkeys(piece for line in pieces for piece in line)))
        translated = dict(
            zip(sources, self.translate_sentences(sources, src, tgt) if sources else [], strict=True)
        )
        return [normalize(join_sentences(translated.get(piece, piece) for piece in line)) for line in pieces]
