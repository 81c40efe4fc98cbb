"""Batches of labelled examples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.streams.base import Shard, Stream


@dataclass(frozen=True)
class ExampleBatch:
    inputs: Ragged
    labels: NDArray[np.int32]
    weight: float  # of each example in the loss


class ExampleStream(Stream[ExampleBatch]):
    def __init__(self, inputs: Path, labels: Path, tokens: int, seed: int) -> None:
        super().__init__(tokens, seed)
        self.inputs, self.labels = inputs, labels

    def batches(self, step: int, shard: Shard) -> list[ExampleBatch]:
        # Two, as each holds sentences of one length, which may well say something of their labels.
        return [self._batch(2 * step + i, shard) for i in range(2)]

    def _batch(self, number: int, shard: Shard) -> ExampleBatch:
        rows = self.draw(self.inputs, 0, number, self.tokens // 2, shard)
        mine = rows[shard.rows(len(rows))]
        labels = self.corpus(self.labels).values[mine]
        return ExampleBatch(self.corpus(self.inputs).take(mine), labels, shard.ranks / len(rows))
