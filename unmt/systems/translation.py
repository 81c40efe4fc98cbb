"""Learning to translate, from fixed pairs and from the model's own translations (Lample et al. 2018b)."""

from collections.abc import Mapping, Sequence

import numpy as np

from unmt.data.subwords import TAG
from unmt.data.translation_stream import TranslationBatch, TranslationObjectives
from unmt.evaluation.round_trip import Review, review
from unmt.models.seq2seq import sample, translation_loss
from unmt.systems.base import Loss, System, Validation
from unmt.systems.optimization import Optimization
from unmt.translators.neural import NeuralTranslator


class TranslationSystem(System[TranslationBatch]):
    """Unsupervised: `references`, a parallel validation set, is only ever scored for the logs."""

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

    def loss(self, batch: TranslationBatch) -> Loss:
        sources, settings = batch.sources, self.objectives
        if sources is None:
            sources = sample(self.model, batch.targets, batch.tgt, batch.src, batch.temperature, ~batch.seeds)
        if batch.noisy:
            sources = settings.noise(sources, self.vocabulary.subwords.starts_word, batch.seeds)
        if batch.tagged:
            sources = sources.prepended(TAG)
        total = translation_loss(
            self.model, sources, batch.src, batch.targets, batch.tgt, settings.label_smoothing
        )
        name = f"{batch.objective}/{self.vocabulary.languages[batch.tgt]}"
        tokens = len(batch.targets.values) + len(batch.targets)
        return Loss(name, total, tokens, batch.weight, tokens)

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
