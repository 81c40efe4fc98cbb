"""Batches for translation, by turns: real pairs, fixed synthetic pairs, denoising, copies and back-translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import MinLen
from numpy.typing import NDArray

from unmt.data.noise import WordNoise
from unmt.data.ragged import Ragged
from unmt.errors import UserError
from unmt.options import Count, Fraction, Natural, Probability, Weight
from unmt.streams.base import Pairs, Shard, Stream, take_turns

# Points of (fraction of the run, value), joined by lines.
Curve = Annotated[tuple[tuple[Weight, Weight], ...], MinLen(1)]
NEVER = ((0.0, 0.0),)
SIZE_EXPONENT = 0.7  # real pairs and monolingual text share the updates by their sizes to this power


def value_at(curve: Curve, progress: float) -> float:
    times, values = zip(*sorted(curve), strict=True)
    return float(np.interp(progress, times, values))


@dataclass(frozen=True)
class TranslationObjectives:
    synthetic_share: Curve  # these three are shares of the updates that real pairs leave
    denoising_share: Curve
    copied_share: Curve  # sentences as their own translations; back-translation has the rest
    denoising_weight: Curve
    word_shuffle: Count  # a word moves fewer places than this; 1 keeps the order
    word_drop: Probability
    word_blank: Probability
    label_smoothing: Probability
    noisy_sources: bool  # put the noise on synthetic and back-translated sources too
    own_pieces_only: bool  # write each language only with the pieces that its text uses
    tags: bool  # mark synthetic, back-translated and copied sources (Caswell et al. 2019)
    sampling_temperature: Weight  # of back-translation; 0 is greedy
    sampled_share: Fraction  # of the back-translated batches; the others are greedy
    # Lample et al. (2018a): the run has this many rounds. In the first, synthetic pairs stand in for
    # back-translation; in the others, a copy of the model that is frozen as the round starts does it.
    frozen_rounds: Natural
    adversarial_weight: Weight  # of fooling a discriminator that guesses the language from encoder states
    parallel_share: Curve | None = None  # of all updates; None follows the number of real pairs

    @property
    def noise(self) -> WordNoise:
        return WordNoise(self.word_shuffle, self.word_drop, self.word_blank)

    def round_at(self, progress: float) -> int:
        return int(progress * self.frozen_rounds)

    def shares(self, progress: float, parallel: float) -> dict[str, float]:
        """`parallel` is the real pairs' share unless `parallel_share` gives one."""
        if self.parallel_share is not None:
            parallel = min(1, value_at(self.parallel_share, progress))
        others = {
            "synthetic": value_at(self.synthetic_share, progress),
            "denoising": value_at(self.denoising_share, progress),
            "copied": value_at(self.copied_share, progress),
        }
        others["back_translation"] = max(0, 1 - sum(others.values()))
        if self.frozen_rounds and not self.round_at(progress):
            others |= {"synthetic": others["synthetic"] + others["back_translation"], "back_translation": 0}
        scale = (1 - parallel) / sum(others.values())
        return {name: share * scale for name, share in others.items()} | {"parallel": parallel}

    def check(self, available: set[str], both_ways: bool) -> None:
        """`available` has the objectives for which there are pairs."""
        for name, curve in (("synthetic", self.synthetic_share), ("parallel", self.parallel_share or NEVER)):
            if name not in available and any(share for _, share in curve):
                raise UserError(f"system.objectives.{name}_share: this run has no {name} pairs")
        if self.frozen_rounds and "synthetic" not in available:
            raise UserError("system.objectives.frozen_rounds: this run has no synthetic pairs for the first")
        if not both_ways and self.adversarial_weight:
            raise UserError(
                "system.objectives.adversarial_weight: a model of one direction reads one language"
            )
        if not both_ways and any(self.shares(x, 0)["back_translation"] for x in np.linspace(0, 1, 101)):
            raise UserError("system.objectives: a model of one direction cannot back-translate")


@dataclass(frozen=True)
class TranslationBatch:
    objective: str
    src: int
    tgt: int
    sources: Ragged | None  # None asks the model for its own translation of the targets
    targets: Ragged  # always real text
    seeds: NDArray[np.uint64]  # one per sentence, for noise and sampling
    weight: float  # of each target token in the loss
    noisy: bool = False
    tagged: bool = False
    temperature: float = 0.0


class TranslationStream(Stream[TranslationBatch]):
    """Each update has one objective, and one batch of it in each direction."""

    def __init__(
        self,
        settings: TranslationObjectives,
        monolingual: Sequence[Path],
        pairs: Sequence[Pairs],
        directions: Sequence[tuple[int, int]],
        steps: int,
        tokens: int,
        seed: int,
    ) -> None:
        super().__init__(tokens, seed)
        self.settings, self.monolingual, self.steps = settings, monolingual, steps
        self.pairs = {(some.objective, some.tgt): some for some in pairs}
        self.directions = sorted(directions, key=lambda direction: direction[1])

    def batches(self, step: int, shard: Shard) -> list[TranslationBatch]:
        shares = self.settings.shares(step / self.steps, self._parallel_share())
        objective = list(shares)[take_turns(list(shares.values()), step)]
        return [self._batch(objective, src, tgt, step, shard) for src, tgt in self.directions]

    def _parallel_share(self) -> float:
        tgt = self.directions[0][1]
        if ("parallel", tgt) not in self.pairs:
            return 0.0
        sentences = np.mean([len(self.corpus(prefix)) for prefix in self.monolingual])
        odds = (len(self.corpus(self.pairs["parallel", tgt].targets)) / sentences) ** SIZE_EXPONENT
        return odds / (1 + odds)

    def _batch(self, objective: str, src: int, tgt: int, step: int, shard: Shard) -> TranslationBatch:
        settings, pairs = self.settings, self.pairs.get((objective, tgt))
        real = pairs.targets if pairs else self.monolingual[tgt]
        rows = self.draw(real, tgt, step, self.tokens // len(self.directions), shard)
        corpus, rng = self.corpus(real), np.random.default_rng([self.seed, 2, step, tgt])
        weight = shard.ranks / float(np.sum(corpus.offsets[rows + 1] - corpus.offsets[rows] + 1))
        mine = shard.rows(len(rows))
        seeds, targets = rng.integers(2**64, size=len(rows), dtype=np.uint64)[mine], corpus.take(rows[mine])
        if objective == "denoising":
            weight *= value_at(settings.denoising_weight, step / self.steps)
            return TranslationBatch(objective, tgt, tgt, targets, targets, seeds, weight, noisy=True)
        if objective == "copied":
            return TranslationBatch(
                objective, src, tgt, targets, targets, seeds, weight, tagged=settings.tags
            )
        sources = self.corpus(pairs.sources).take(rows[mine]) if pairs else None
        if objective == "parallel":
            return TranslationBatch(objective, src, tgt, sources, targets, seeds, weight)
        temperature = settings.sampling_temperature if rng.random() < settings.sampled_share else 0.0
        return TranslationBatch(
            objective,
            src,
            tgt,
            sources,
            targets,
            seeds,
            weight,
            settings.noisy_sources,
            settings.tags,
            temperature,
        )
