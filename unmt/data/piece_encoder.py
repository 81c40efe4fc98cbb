"""Sentences as piece ids, in a form that can be sent to another process."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unmt.data.ragged import Ragged
from unmt.data.sentences import split_to_fit
from unmt.data.vocabulary import Vocabulary


@dataclass(frozen=True)
class PieceEncoder:
    folder: Path  # of a vocabulary
    language: str

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.folder)

    def __call__(self, sentences: list[str]) -> Ragged:
        """A sentence that is too long for a model gives several rows."""
        fits = self.vocabulary.subwords.fits
        return self.vocabulary.encode(
            (part for s in sentences for part in split_to_fit(s, fits)), self.language
        )
