"""Batches for XLM's objectives (Lample and Conneau 2019): masked, causal and translation language modelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import NDArray

from unmt.data.noise import mask_tokens
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, POSITIONS, START
from unmt.options import Positive
from unmt.streams.base import Pairs, Shard, Stream, take_turns

IGNORED = -1


@dataclass(frozen=True)
class LmObjectives:
    objective: Literal["mlm", "clm", "mlm_tlm"]
    # Sentences are joined into rows this long; 0 keeps them apart.
    stream_tokens: Annotated[int, Ge(0), Le(POSITIONS)]
    mask_rate: Annotated[float, Gt(0), Le(1)] = 0.15
    temperature: Positive = 2.0  # a language is drawn in proportion to its size to the power 1 / temperature
    languages: tuple[str, ...] = ()  # train on these alone; the vocabulary and perplexities still cover all


@dataclass(frozen=True)
class LmBatch:
    objective: str
    inputs: Ragged
    languages: NDArray[np.int32]  # these three have one value per input token
    positions: NDArray[np.int32]
    expected: NDArray[np.int32]  # IGNORED where nothing is predicted
    weight: float  # of each prediction in the loss


class LmStream(Stream[LmBatch]):
    """Two batches an update: a sampled language each or, with TLM, one of those and one of sentence pairs."""

    def __init__(
        self,
        settings: LmObjectives,
        monolingual: Sequence[Path],
        parallel: Sequence[Pairs],
        vocabulary: int,
        tokens: int,
        seed: int,
        trained: Sequence[int] = (),
    ) -> None:
        """`trained` has the numbers of `settings.languages`."""
        super().__init__(tokens, seed)
        self.trained = list(trained or range(len(monolingual)))
        self.settings, self.monolingual, self.parallel, self.vocabulary = (
            settings,
            monolingual,
            parallel,
            vocabulary,
        )

    def batches(self, step: int, shard: Shard) -> list[LmBatch]:
        rng = np.random.default_rng([self.seed, 2, step])
        if self.settings.objective == "mlm_tlm":
            return [self._sampled(step, rng, shard), self._paired(step, rng, shard)]
        return [self._sampled(2 * step + i, rng, shard) for i in range(2)]

    def batch_of(self, sentences: Ragged, language: int, rng: np.random.Generator, shard: Shard) -> LmBatch:
        """The monolingual objective on these sentences."""
        rows = sentences.appended(END)
        if self.settings.stream_tokens:
            size = len(rows.values)
            count = min(size, max(shard.ranks, -(-size // self.settings.stream_tokens)))
            rows = Ragged(rows.values, np.arange(count + 1) * size // count)
        objective = "clm" if self.settings.objective == "clm" else "mlm"
        return self._batch(objective, rows, np.full_like(rows.values, language), rows.positions(), rng, shard)

    def _sampled(self, number: int, rng: np.random.Generator, shard: Shard) -> LmBatch:
        sizes = np.array([len(self.corpus(prefix).values) for prefix in self.monolingual])[self.trained]
        language = self.trained[take_turns((sizes / sizes.max()) ** (1 / self.settings.temperature), number)]
        prefix = self.monolingual[language]
        rows = self.draw(prefix, language, number, self.tokens // 2, shard)
        return self.batch_of(self.corpus(prefix).take(rows), language, rng, shard)

    def _paired(self, step: int, rng: np.random.Generator, shard: Shard) -> LmBatch:
        number, which = divmod(step, len(self.parallel))
        pairs = self.parallel[which]
        rows = self.draw(pairs.targets, pairs.tgt, number, self.tokens // 4, shard)
        sides = [self.corpus(side).take(rows).appended(END) for side in (pairs.sources, pairs.targets)]
        sentences = Ragged.concatenate(sides).take(np.arange(2 * len(rows)).reshape(2, -1).T.ravel())
        languages = np.array([pairs.src, pairs.tgt])[sentences.row_ids() % 2]
        joined = Ragged(sentences.values, sentences.offsets[::2])  # positions still restart at the second
        return self._batch("tlm", joined, languages, sentences.positions(), rng, shard)

    def _batch(
        self,
        objective: str,
        rows: Ragged,
        languages: NDArray,
        positions: NDArray,
        rng: np.random.Generator,
        shard: Shard,
    ) -> LmBatch:
        if objective == "clm":
            inputs, expected = np.roll(rows.values, 1), rows.values
            inputs[rows.offsets[:-1]] = START
        else:
            inputs, chosen = mask_tokens(rows.values, self.settings.mask_rate, self.vocabulary, rng)
            expected = np.where(chosen, rows.values, IGNORED)
        mine = Ragged(np.arange(len(inputs), dtype=np.int32), rows.offsets).take(shard.rows(len(rows)))
        weight = shard.ranks / max(1, int(np.sum(expected != IGNORED)))
        at = mine.values
        return LmBatch(
            objective, Ragged(inputs[at], mine.offsets), languages[at], positions[at], expected[at], weight
        )
