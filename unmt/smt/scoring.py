"""Phrase scoring: counts of the distinct pairs, smoothed probabilities and lexicalised reordering."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.smt.extraction import Spans, extract, orientations
from unmt.smt.symmetrization import AlignedText
from unmt.threads import thread_map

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
        pair, example = distinct_pairs(source_ids, target_ids)
        return cls(text, source, target, pair, example, source_ids[example], target_ids[example])

    def reversed(self) -> "PhrasePairs":
        """The same pairs in the same order, for the opposite direction."""
        text, ids = self.text.reversed(), (self.target_ids, self.source_ids)
        return PhrasePairs(text, self.target, self.source, self.pair, self.example, *ids)

    def counts(self, occurrences: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.int64]:
        return np.bincount(self.pair[occurrences], minlength=len(self.example))

    def orientation_counts(self) -> NDArray[np.int32]:
        """[pairs, before or after, orientation]"""
        counts = np.empty((len(self.example), 2, 3), np.int32)
        for end, orientation in enumerate(orientations(self.text, self.source, self.target)):
            counts[:, end] = np.bincount(3 * self.pair + orientation, minlength=3 * len(counts)).reshape(
                -1, 3
            )
        return counts

    def reordering(self, chosen: NDArray[np.int64] | slice = slice(None)) -> tuple[NDArray, NDArray]:
        return reordering(self.orientation_counts(), chosen)


def distinct_pairs(source_ids: NDArray, target_ids: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each row the number of its pair, and for each pair one of its rows."""
    keys, pair = np.unique(source_ids * (target_ids.max(initial=0) + 1) + target_ids, return_inverse=True)
    example = np.empty(len(keys), np.int64)
    example[pair] = np.arange(len(pair))
    return pair, example


def reordering(counts: NDArray[np.int32], chosen: NDArray | slice = slice(None)) -> tuple[NDArray, NDArray]:
    """msd-bidirectional-fe log probabilities: (chosen pairs, 6), and the (6,) of a pair never seen.

    The former are smoothed towards the latter, which are those of all occurrences together.
    """
    seen, unseen = [], []
    for end in range(2):
        totals = counts[:, end].sum(axis=0)
        overall = (totals + 1) / (totals.sum() + 3)
        smoothed = counts[chosen, end] + REORDERING_PRIOR * overall
        seen.append(np.log(smoothed / smoothed.sum(axis=1, keepdims=True), dtype=np.float32))
        unseen.append(np.log(overall, dtype=np.float32))
    return np.hstack(seen), np.hstack(unseen)


def discounted(
    counts: NDArray, given: NDArray[np.int64], prior: NDArray, discount: float, strength: float
) -> NDArray:
    """p(pair | its given phrase) by absolute discounting. `prior` gets the freed mass and `strength` more."""
    spared = discount * np.bincount(given, counts > 0) + strength
    total = np.bincount(given, counts) + strength
    return (np.maximum(counts - discount, 0) + spared[given] * prior) / total[given]


def kneser_ney(counts: NDArray[np.int64], given: NDArray[np.int64], produced: NDArray[np.int64]) -> NDArray:
    """p(produced phrase | given phrase) for each pair seen, with Kneser-Ney smoothing (Foster et al. 2006).

    Most pairs occur once, and relative frequencies would make many of those certain.
    """
    once, twice = (counts == 1).sum() + 1, (counts == 2).sum() + 1
    continuation = np.bincount(produced)[produced] / len(produced)
    return discounted(counts, given, continuation, once / (once + 2 * twice), 0)
