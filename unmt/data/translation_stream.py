"""Batches for unsupervised translation: denoising, back-translation and fixed synthetic pairs, by turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import MinLen
from numpy.typing import NDArray

from unmt.data.noise import WordNoise
from unmt.data.ragged import Ragged
from unmt.data.streams import Pairs, Shard, Stream, take_turns
from unmt.errors import UserError
from unmt.options import Count, Probability, Weight

Curve = Annotated[
    tuple[tuple[Weight, Weight], ...], MinLen(1)
]  # (fraction of the run, value), joined by lines


def value_at(curve: Curve, progress: float) -> float:
    times, values = zip(*sorted(curve), strict=True)
    return float(np.interp(progress, times, values))


@dataclass(frozen=True)
class TranslationObjectives:
    synthetic_share: Curve  # of the updates; back-translation has what this and denoising leave
    denoising_share: Curve
    denoising_weight: Curve
    word_shuffle: Count  # a word moves fewer places than this; 1 keeps the order
    word_drop: Probability
    word_blank: Probability
    label_smoothing: Probability
    noisy_sources: bool  # put the noise on synthetic and back-translated sources too
    own_pieces_only: bool  # write each language only with the pieces that its text uses
    sampling_temperature: Weight = 0.0  # of back-translation; 0 is greedy

    @property
    def noise(self) -> WordNoise:
        return WordNoise(self.word_shuffle, self.word_drop, self.word_blank)

    def shares(self, progress: float) -> dict[str, float]:
        synthetic, denoising = (
            value_at(self.synthetic_share, progress),
            value_at(self.denoising_share, progress),
        )
        return {
            "synthetic": synthetic,
            "denoising": denoising,
            "back_translation": max(0, 1 - synthetic - denoising),
        }

    def check(self, has_synthetic: bool) -> None:
        if not has_synthetic and any(share for _, share in self.synthetic_share):
            raise UserError("system.objectives.synthetic_share needs the lexicon's synthetic text")


@dataclass(frozen=True)
class TranslationBatch:
    objective: str
    src: int
    tgt: int
    sources: Ragged | None  # None asks the model for its own translation of the targets
    targets: Ragged  # always real text
    noise_seeds: NDArray[np.uint64] | None  # one per sentence, if the sources get noise
    weight: float  # of each target token in the loss


class TranslationStream(Stream[TranslationBatch]):
    """Each update has one objective, and one batch of it into each of the two languages."""

    def __init__(
        self,
        settings: TranslationObjectives,
        monolingual: Sequence[Path],
        synthetic: Sequence[Pairs],
        steps: int,
        tokens: int,
        seed: int,
    ) -> None:
        super().__init__(tokens, seed)
        self.settings, self.monolingual, self.steps = settings, monolingual, steps
        self.synthetic = {pairs.tgt: pairs for pairs in synthetic}

    def batches(self, step: int, shard: Shard) -> list[TranslationBatch]:
        shares = self.settings.shares(step / self.steps)
        objective = list(shares)[take_turns(list(shares.values()), step)]
        return [self._batch(objective, tgt, step, shard) for tgt in range(2)]

    def _batch(self, objective: str, tgt: int, step: int, shard: Shard) -> TranslationBatch:
        real = self.synthetic[tgt].targets if objective == "synthetic" else self.monolingual[tgt]
        rows, corpus = self.draw(real, tgt, step, self.tokens // 2, shard), self.corpus(real)
        weight = shard.ranks / float(np.sum(corpus.offsets[rows + 1] - corpus.offsets[rows] + 1))
        seeds = np.random.default_rng([self.seed, 2, step, tgt]).integers(
            2**64, size=len(rows), dtype=np.uint64
        )
        mine = shard.rows(len(rows))
        targets = corpus.take(rows[mine])
        if objective == "denoising":
            weight *= value_at(self.settings.denoising_weight, step / self.steps)
            return TranslationBatch(objective, tgt, tgt, targets, targets, seeds[mine], weight)
        sources = (
            self.corpus(self.synthetic[tgt].sources).take(rows[mine]) if objective == "synthetic" else None
        )
        noise_seeds = seeds[mine] if self.settings.noisy_sources else None
        return TranslationBatch(objective, 1 - tgt, tgt, sources, targets, noise_seeds, weight)
