"""Cross-lingual language model pretraining, validated by perplexity on each language's held-out text."""

import math
from collections.abc import Sequence

import numpy as np

from unmt.data.batching import batches_by_length
from unmt.data.ragged import Ragged
from unmt.models.cuda import upload
from unmt.models.packed import Packed
from unmt.models.transformer import Transformer
from unmt.streams.base import Shard
from unmt.streams.language_model import IGNORED, LmBatch, LmStream
from unmt.systems.base import Loss, System, Validation
from unmt.systems.optimization import Optimization


class XlmSystem(System[LmBatch]):
    model: Transformer

    def __init__(
        self,
        model: Transformer,
        optimization: Optimization,
        stream: LmStream,
        languages: Sequence[str],
        held_out: Sequence[Ragged],
    ) -> None:
        super().__init__(model, optimization, stream.seed)
        self.languages, self.trained = languages, [languages[i] for i in stream.trained]
        rng = np.random.default_rng(0)  # the same masks every time
        self.held_out = [
            [
                stream.batch_of(sentences.take(rows), language, rng, Shard())
                for rows in batches_by_length(sentences.lengths + 1, optimization.tokens)
            ]
            for language, sentences in enumerate(held_out)
        ]

    def loss(self, batch: LmBatch) -> Loss:
        inputs = Packed.of(batch.inputs, batch.languages, self.device, batch.positions)
        at = np.flatnonzero(batch.expected != IGNORED)
        places, expected = upload(np.stack([at, batch.expected[at]]), self.device)
        states = self.model.encode(inputs, causal=batch.objective == "clm").index_select(0, places)
        languages = "+".join(self.languages[i] for i in np.unique(batch.languages))
        total = self.model.output_layer().loss(states, expected)
        return Loss(f"{batch.objective}/{languages}", total, len(at), batch.weight, inputs.size)

    def validate(self) -> Validation:
        def totals(batches: list[LmBatch]) -> list[tuple[float, int]]:
            return [(loss.total.item(), loss.predictions) for loss in map(self.loss, batches)]

        perplexities = {}
        for language, batches in zip(self.languages, self.held_out, strict=True):
            total, predictions = np.sum(self.map_sharded(totals, batches), axis=0)
            perplexities[language] = float(np.exp(total / predictions))
        return Validation(
            score=-sum(math.log(perplexities[language]) for language in self.trained) / len(self.trained),
            metrics={f"perplexity/{language}": value for language, value in perplexities.items()},
            summary="perplexity "
            + ", ".join(f"{language} {value:.1f}" for language, value in perplexities.items()),
        )
