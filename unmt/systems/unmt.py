"""Unsupervised translation (Lample et al. 2018b): one model learns both directions from its own translations."""

from collections.abc import Mapping, Sequence

import numpy as np

from unmt.data.translation_stream import TranslationBatch, TranslationObjectives
from unmt.evaluation.round_trip import Review, review
from unmt.models.seq2seq import generate, translation_loss
from unmt.systems.base import Loss, System, Validation
from unmt.systems.optimization import Optimization
from unmt.translators.neural import NeuralTranslator


class UnmtSystem(System[TranslationBatch]):
    def __init__(
        self,
        translator: NeuralTranslator,
        optimization: Optimization,
        objectives: TranslationObjectives,
        held_out: Mapping[str, Sequence[str]],
        references: Mapping[str, Sequence[str]],
        seed: int,
    ) -> None:
        """`references`, a parallel validation set, is only ever scored for the logs."""
        super().__init__(translator.network.model, optimization, seed)
        self.translator, self.objectives = translator, objectives
        self.vocabulary = translator.network.vocabulary
        self.held_out, self.references = held_out, references

    def loss(self, batch: TranslationBatch) -> Loss:
        sources, settings = batch.sources, self.objectives
        if sources is None:
            sources = generate(
                self.model, batch.targets, batch.tgt, batch.src, temperature=settings.sampling_temperature
            )
        if batch.noise_seeds is not None:
            sources = settings.noise(sources, self.vocabulary.subwords.starts_word, batch.noise_seeds)
        total = translation_loss(
            self.model, sources, batch.src, batch.targets, batch.tgt, settings.label_smoothing
        )
        name = f"{batch.objective}/{self.vocabulary.languages[batch.tgt]}"
        tokens = len(batch.targets.values) + len(batch.targets)
        return Loss(name, total, tokens, batch.weight, tokens)

    def validate(self) -> Validation:
        def translate(lines: Sequence[str], src: str, tgt: str) -> list[str]:
            return self.map_sharded(lambda share: self.translator.translate(share, src, tgt), lines)

        result = review(translate, self.held_out, self.vocabulary.orthographies, self.references)
        return Validation(
            result.score, result.metrics | self._perplexities(result), result.summary, result.samples
        )

    def _perplexities(self, result: Review) -> dict[str, float]:
        """Of each language's held-out sentences, given the model's own translations of them."""
        perplexities = {}
        for tgt, src in self.translator.directions:
            pairs = list(zip(result.translations[tgt], self.held_out[tgt], strict=True))[
                self.shard.rank :: self.shard.ranks
            ]
            total, tokens = np.sum(self.gather(self.translator.cross_entropy(pairs, src, tgt)), axis=0)
            perplexities[f"perplexity/{tgt}"] = float(np.exp(total / max(1, tokens)))
        return perplexities
