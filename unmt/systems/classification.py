"""Fine-tuning an encoder to label text, validated on held-out examples of the training language alone."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from unmt.corpora.labelled import Example
from unmt.streams.examples import ExampleBatch
from unmt.systems.base import Loss, System, Validation
from unmt.systems.optimization import Optimization
from unmt.translators.classifier import Classifier


class ClassificationSystem(System[ExampleBatch]):
    def __init__(
        self,
        classifier: Classifier,
        optimization: Optimization,
        language: str,
        held_out: Sequence[Example],
        seed: int,
    ) -> None:
        super().__init__(classifier.model, optimization, seed)
        self.classifier, self.language, self.held_out = classifier, language, held_out

    def loss(self, batch: ExampleBatch) -> Loss:
        scores = self.classifier.model(batch.inputs, self.classifier.number_of(self.language))
        expected = torch.from_numpy(batch.labels).to(self.device, torch.int64)
        total = F.cross_entropy(scores, expected, reduction="sum")
        return Loss(f"labels/{self.language}", total, len(expected), batch.weight, len(batch.inputs.values))

    def validate(self) -> Validation:
        found = self.map_sharded(
            lambda share: self.classifier.classify([example.texts for example in share], self.language),
            self.held_out,
        )
        accuracy = 100 * float(np.mean(np.equal(found, [example.label for example in self.held_out])))
        return Validation(
            accuracy,
            {f"accuracy/{self.language}": accuracy},
            f"held-out {self.language} accuracy {accuracy:.1f}",
        )
