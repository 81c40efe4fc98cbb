"""The gradient stage of a classifier."""

from dataclasses import dataclass

import torch

from unmt.models.architecture import Architecture
from unmt.pipeline.stage import Facts, Workspace
from unmt.stages.examples import ExamplePieces, Examples
from unmt.stages.neural import GradientStage
from unmt.streams.examples import ExampleStream
from unmt.systems.classification import ClassificationSystem
from unmt.translators.classifier import Classifier
from unmt.translators.network import Network


@dataclass(frozen=True)
class Classification(GradientStage):
    """`vocabulary` is the language model that it starts from."""

    architecture: Architecture
    encoded: ExamplePieces

    name = "classifier"

    def run(self, work: Workspace) -> Facts:
        examples, encoded = work.folder_of(self.encoded.examples), work.folder_of(self.encoded)
        stream = ExampleStream(encoded / "inputs", encoded / "labels", self.optimization.tokens, self.seed)
        classifier, held_out = self._untrained(work), Examples.read(examples, "held_out")
        language = self.encoded.examples.language
        system = ClassificationSystem(classifier, self.optimization, language, held_out, self.seed)
        return self.train(work, system, stream, classifier)

    def _untrained(self, work: Workspace) -> Classifier:
        pretrained = Network.load(work.folder_of(self.vocabulary))
        task = Examples.task(work.folder_of(self.encoded.examples))
        torch.manual_seed(self.seed)
        classifier = Classifier.create(self.architecture, pretrained.vocabulary, **task)
        classifier.model.start_from(pretrained.model)
        return classifier
