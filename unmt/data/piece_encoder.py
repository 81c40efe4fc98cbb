"""Sentences as piece ids, in a form that can be sent to another process."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from unmt.data.ragged import Ragged
from unmt.data.sentences import split_to_fit
from unmt.data.subwords import MAX_PIECES
from unmt.data.text import lines_of
from unmt.data.vocabulary import Vocabulary


@dataclass(frozen=True)
class PieceEncoder:
    folder: Path  # of a vocabulary
    language: str

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.folder, self.language)

    def __call__(self, block: bytes) -> Ragged:
        """A sentence that is too long for a model gives several rows."""
        sentences = lines_of(block)
        rows = self.vocabulary.encode(sentences, self.language)
        long = np.flatnonzero(rows.lengths > MAX_PIECES)
        if not len(long):
            return rows
        parts = [list(split_to_fit(sentences[row], self._fits)) for row in long]
        extra = self.vocabulary.encode(chain.from_iterable(parts), self.language)
        owners = np.append(np.arange(len(rows)), np.repeat(long, list(map(len, parts))))
        order = np.argsort(owners, kind="stable")
        return Ragged.concatenate([rows, extra]).take(order[~np.isin(order, long)])

    def _fits(self, sentence: str) -> bool:
        return self.vocabulary.subwords.fits(self.vocabulary.cased(sentence, self.language))
