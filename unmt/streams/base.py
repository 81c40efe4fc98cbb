"""Streams of training updates. A stream decides what is trained when; a system only computes the loss.

Update number n is a function of (seed, n). Every rank builds the same global batches and keeps its own rows,
so the number of ranks changes nothing but the speed.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytorch_lightning as pl
from numpy.typing import ArrayLike, NDArray

from unmt.data.batching import BatchSampler
from unmt.data.ragged import Ragged


class Shard(NamedTuple):
    rank: int = 0
    ranks: int = 1

    def rows(self, count: int) -> NDArray[np.int64]:
        return np.arange(self.rank, count, self.ranks)


@dataclass(frozen=True)
class Pairs:
    """Where the two sides of an encoded parallel corpus are."""

    src: int
    tgt: int
    sources: Path
    targets: Path
    objective: str = "parallel"  # or synthetic


class Update[BatchType]:
    def __init__(self, step: int, batches: list[BatchType]) -> None:
        self.step, self.batches = step, batches


class Stream[BatchType](ABC):
    """Holds paths until first used, so that it passes to other processes without the corpora."""

    def __init__(self, tokens: int, seed: int) -> None:
        self.tokens, self.seed = tokens, seed
        self._corpora: dict[Path, Ragged] = {}
        self._samplers: dict[Path, BatchSampler] = {}

    @abstractmethod
    def batches(self, step: int, shard: Shard) -> list[BatchType]:
        """This rank's share of one update."""

    def corpus(self, prefix: Path) -> Ragged:
        if prefix not in self._corpora:
            self._corpora[prefix] = Ragged.load(prefix)
        return self._corpora[prefix]

    def draw(self, prefix: Path, language: int, number: int, tokens: int, shard: Shard) -> NDArray[np.int64]:
        """The rows of a corpus's batch with this number, for all ranks."""
        if prefix not in self._samplers:
            self._samplers[prefix] = BatchSampler(
                self.corpus(prefix), tokens, (self.seed, language), shard.ranks
            )
        return self._samplers[prefix][number]


def take_turns(shares: ArrayLike, turn: int) -> int:
    """Whose turn it is. Turns follow the shares closely over any stretch; two equal shares alternate."""
    bounds = np.cumsum(shares)
    point = int(f"{turn:032b}"[::-1], 2) / 2**32  # the van der Corput sequence
    return int(np.searchsorted(bounds, point * bounds[-1], side="right"))


class StreamModule(pl.LightningDataModule):
    def __init__(self, stream: Stream, steps: Sequence[int]) -> None:
        super().__init__()
        self.stream, self.steps = stream, steps

    def train_dataloader(self) -> Iterator[Update]:
        assert self.trainer is not None
        shard = Shard(self.trainer.global_rank, self.trainer.world_size)
        return (Update(step, self.stream.batches(step, shard)) for step in self.steps)
