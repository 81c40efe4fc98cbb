"""Phrase scoring: counts of the distinct pairs, smoothed probabilities and lexicalised reordering."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.smt.alignment import AlignedText
from unmt.smt.extraction import Spans, extract, orientations
from unmt.smt.threads import thread_map

REORDERING_PRIOR = 1.5  # in occurrences


@dataclass(frozen=True, eq=False)
class PhrasePairs:
    """The distinct phrase pairs of an aligned text, and where they occur."""

    text: AlignedText
    source: Spans  # per occurrence
    target: Spans
    pair: NDArray[np.int64]  # per occurrence: which pair it is
    example: NDArray[np.int64]  # per pair: one of its occurrences
    source_ids: NDArray[np.int64]  # per pair: a number for its source phrase
    target_ids: NDArray[np.int64]

    @classmethod
    def extract(cls, text: AlignedText, max_length: int) -> "PhrasePairs":
        source, target = extract(text, max_length)
        source_ids, target_ids = thread_map(Spans.phrase_ids, (source, target))
        keys, pair = np.unique(source_ids * (target_ids.max(initial=0) + 1) + target_ids, return_inverse=True)
        example = np.empty(len(keys), np.int64)
        example[pair] = np.arange(len(pair))
        return cls(text, source, target, pair, example, source_ids[example], target_ids[example])

    def reversed(self) -> "PhrasePairs":
        """The same pairs in the same order, for the opposite direction."""
        text, ids = self.text.reversed(), (self.target_ids, self.source_ids)
        return PhrasePairs(text, self.target, self.source, self.pair, self.example, *ids)

    def counts(self, occurrences: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.int64]:
        return np.bincount(self.pair[occurrences], minlength=len(self.example))

    def reordering(self, occurrences: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.float32]:
        """(pairs, 6): msd-bidirectional-fe log probabilities, smoothed towards those of all pairs."""
        columns = []
        for orientation in orientations(self.text, self.source, self.target):
            cells = (3 * self.pair + orientation)[occurrences]
            counts = np.bincount(cells, minlength=3 * len(self.example)).reshape(-1, 3)
            overall = counts.sum(axis=0) + 1
            smoothed = counts + REORDERING_PRIOR * overall / overall.sum()
            columns.append(np.log(smoothed / smoothed.sum(axis=1, keepdims=True), dtype=np.float32))
        return np.hstack(columns)


def kneser_ney(counts: NDArray[np.int64], given: NDArray[np.int64], produced: NDArray[np.int64]) -> NDArray:
    """p(produced phrase | given phrase) for each pair, with Kneser-Ney smoothing (Foster et al. 2006).

    Most pairs occur once, and relative frequencies would make many of those certain.
    """
    seen = counts > 0
    once, twice = (counts == 1).sum() + 1, (counts == 2).sum() + 1
    discount = once / (once + 2 * twice)
    partners = np.bincount(produced, seen)
    continuation = (partners[produced] + 0.5) / (seen.sum() + 0.5 * np.count_nonzero(np.bincount(produced)))
    total, spared = np.bincount(given, counts)[given], discount * np.bincount(given, seen)[given]
    smoothed = counts - discount * seen + spared * continuation
    return np.where(total > 0, smoothed / np.maximum(total, 1), continuation)
