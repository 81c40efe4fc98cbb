"""Learning to translate, from fixed pairs and from the model's own translations (Lample et al. 2018b)."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from torch import Tensor

from unmt.data.subwords import TAG
from unmt.evaluation.round_trip import Review, review
from unmt.models.base import Seq2Seq
from unmt.models.discriminator import Discriminator
from unmt.models.seq2seq import decoder_loss, encode, sample
from unmt.streams.base import Update
from unmt.streams.translation import TranslationBatch, TranslationObjectives
from unmt.systems.base import Loss, System, Validation
from unmt.systems.optimization import Optimization
from unmt.translators.neural import NeuralTranslator


class TranslationSystem(System[TranslationBatch]):
    """Unsupervised: `references`, a parallel validation set, is only ever scored for the logs."""

    model: Seq2Seq

    def __init__(
        self,
        translator: NeuralTranslator,
        optimization: Optimization,
        objectives: TranslationObjectives,
        held_out: Mapping[str, Sequence[str]],
        references: Mapping[str, Sequence[str]],
        seed: int,
    ) -> None:
        super().__init__(translator.network.model, optimization, seed)
        self.translator, self.objectives = translator, objectives
        self.vocabulary = translator.network.vocabulary
        self.held_out, self.references = held_out, references
        self.first_language = min(map(self.vocabulary.languages.index, held_out))
        self.previous = deepcopy(self.model).requires_grad_(False) if objectives.frozen_rounds else None
        self.discriminator = Discriminator(self.model.shape.width) if objectives.adversarial_weight else None

    def losses(self, update: Update[TranslationBatch]) -> list[Loss]:
        steps, round_at = self.optimization.steps, self.objectives.round_at
        if self.previous and round_at(update.step / steps) > round_at((update.step - 1) / steps):
            self.previous.start_from(self.model)
        # Back-translation comes first, so that all batches then share autocast's copies of the weights.
        update = Update(update.step, list(map(self._with_sources, update.batches)))
        if not self.discriminator:
            return super().losses(update)
        losses = []
        for batch in update.batches:
            loss, states = self._translate(batch)
            losses += [loss, *self._adversarial(batch, states)]
        return losses

    def loss(self, batch: TranslationBatch) -> Loss:
        return self._translate(batch)[0]

    def _with_sources(self, batch: TranslationBatch) -> TranslationBatch:
        if batch.sources is not None:
            return batch
        teacher = self.previous or self.model
        sources = sample(teacher, batch.targets, batch.tgt, batch.src, batch.temperature, ~batch.seeds)
        return replace(batch, sources=sources)

    def _translate(self, batch: TranslationBatch) -> tuple[Loss, Tensor]:
        """The loss, and the encoder's states [source tokens, width]."""
        sources, settings = batch.sources, self.objectives
        assert sources is not None
        if batch.noisy:
            sources = settings.noise(sources, self.vocabulary.subwords.starts_word, batch.seeds)
        if batch.tagged:
            sources = sources.prepended(TAG)
        memory, source = encode(self.model, sources, batch.src)
        total = decoder_loss(self.model, memory, source, batch.targets, batch.tgt, settings.label_smoothing)
        name = f"{batch.objective}/{self.vocabulary.languages[batch.tgt]}"
        tokens = len(batch.targets.values) + len(batch.targets)
        return Loss(name, total, tokens, batch.weight, tokens), memory[: source.size]

    def _adversarial(self, batch: TranslationBatch, states: Tensor) -> list[Loss]:
        """Weighted like the target tokens, whose number over all ranks is known, unlike the noised sources'."""
        assert self.discriminator
        own, fooling = self.discriminator.losses(states, second=batch.src > self.first_language)
        language, weight = self.vocabulary.languages[batch.src], self.objectives.adversarial_weight
        return [
            Loss(f"discriminator/{language}", own, len(states), batch.weight, 0),
            Loss(f"adversarial/{language}", fooling, len(states), weight * batch.weight, 0),
        ]

    def validate(self) -> Validation:
        def translate(lines: Sequence[str], src: str, tgt: str) -> list[str]:
            return self.map_sharded(lambda share: self.translator.translate(share, src, tgt), lines)

        orthographies, directions = self.vocabulary.orthographies, self.translator.directions
        result = review(translate, directions, self.held_out, orthographies, self.references)
        metrics = result.metrics | self._perplexities(result)
        return Validation(self.selection_score(result), metrics, result.summary, result.samples)

    def selection_score(self, result: Review) -> float | None:
        return result.score

    def _perplexities(self, result: Review) -> dict[str, float]:
        """Of each language's held-out sentences, given the model's own translations of them."""
        perplexities, directions = {}, self.translator.directions
        for src, tgt in directions:
            if (tgt, src) in directions:
                pairs = list(zip(result.translations[tgt], self.held_out[tgt], strict=True))
                mine = self.translator.cross_entropy(
                    [pairs[i] for i in self.shard.rows(len(pairs))], src, tgt
                )
                total, tokens = np.sum(self.gather(mine), axis=0)
                perplexities[f"perplexity/{tgt}"] = float(np.exp(total / max(1, tokens)))
        return perplexities


class SupervisedSystem(TranslationSystem):
    """Selects by chrF on the references, if there are any."""

    def selection_score(self, result: Review) -> float | None:
        if result.score is None or not self.references:
            return result.score
        return float(np.mean([result.metrics[f"chrf/{a}-{b}"] for a, b in self.translator.directions]))
