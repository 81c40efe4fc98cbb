"""Counts of phrase pairs over a corpus of any size, in bounded memory.

The corpus is aligned and counted a shard at a time. Whenever the running counts have too many rows, the rarest
pairs are forgotten, as in lossy counting (Manku and Motwani 2002). A small corpus is one shard, and loses nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.smt.extraction import Spans
from unmt.smt.scoring import PhrasePairs, distinct_pairs
from unmt.smt.symmetrization import AlignedText
from unmt.threads import thread_map


@dataclass(frozen=True, eq=False)
class PhraseCounts:
    """One row per distinct pair. Each tuple has the source's side first."""

    phrases: tuple[Ragged, ...]
    ids: tuple[NDArray[np.int64], ...]  # numbers that are equal where a side's phrases are equal
    orientations: NDArray[np.int32]  # [pairs, direction of translation, before or after, orientation]

    @classmethod
    def extract(cls, text: AlignedText, max_length: int) -> "PhraseCounts":
        pairs = PhrasePairs.extract(text, max_length)

        def describe(side: PhrasePairs) -> tuple[Ragged, NDArray[np.int32]]:
            return side.source.words(side.example), side.orientation_counts()

        phrases, orientations = zip(*thread_map(describe, (pairs, pairs.reversed())), strict=True)
        return cls(phrases, (pairs.source_ids, pairs.target_ids), np.stack(orientations, axis=1))

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.einsum("po->p", self.orientations[:, 0, 0], dtype=np.int64)  # `sum` is slow on short rows

    def __add__(self, other: "PhraseCounts") -> "PhraseCounts":
        phrases = tuple(map(Ragged.concatenate, zip(self.phrases, other.phrases, strict=True)))
        ids = tuple(thread_map(Spans.phrase_ids, map(Spans.whole, phrases)))
        pair, example = distinct_pairs(*ids)
        orientations = np.zeros((len(example), *self.orientations.shape[1:]), np.int32)
        orientations[pair[: len(self.orientations)]] = self.orientations
        orientations[pair[len(self.orientations) :]] += other.orientations
        return PhraseCounts(
            tuple(side.take(example) for side in phrases), tuple(side[example] for side in ids), orientations
        )

    def most_common(self, size: int) -> "PhraseCounts":
        """Of pairs seen equally often the shortest stay, as longer ones can be put together from them."""
        if len(self.orientations) <= size:
            return self
        lengths = self.phrases[0].lengths + self.phrases[1].lengths
        rows = np.sort(np.argsort(lengths - self.counts * (lengths.max() + 1), kind="stable")[:size])
        phrases, ids = tuple(side.take(rows) for side in self.phrases), tuple(side[rows] for side in self.ids)
        return PhraseCounts(phrases, ids, self.orientations[rows])
