"""A stored classifier: raw sentences or sentence pairs in, labels out. Validation takes this path too."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save

from unmt.data.batching import batches_by_length
from unmt.data.ragged import Ragged
from unmt.data.text import normalize
from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.models.classifier import SequenceClassifier, framed
from unmt.translators.folder import WEIGHTS, kind_of

TOKENS = 4000  # in one batch

Input = str | Sequence[str]  # a text, or a pair of them


def encode_examples(vocabulary: Vocabulary, examples: Sequence[Sequence[str]], language: str) -> Ragged:
    def encode(texts: Iterable[str]) -> Ragged:
        if vocabulary.languages:
            return vocabulary.encode(map(normalize, texts), language)
        return vocabulary.subwords.encode(map(normalize, texts))

    return framed(zip(*map(encode, zip(*examples, strict=True)), strict=True))


@dataclass(frozen=True)
class Classifier:
    model: SequenceClassifier
    vocabulary: Vocabulary  # a hub model's has no languages, and reads any
    labels: list[str]  # from the most frequent in training down
    texts: int  # per example: 1, or 2 for pairs

    @classmethod
    def create(
        cls, shape: Architecture, vocabulary: Vocabulary, labels: list[str], texts: int
    ) -> "Classifier":
        model = SequenceClassifier(shape, len(vocabulary.subwords), len(vocabulary.languages), len(labels))
        return cls(model, vocabulary, labels, texts)

    @classmethod
    def load(cls, folder: str | Path) -> "Classifier":
        """Open the `model/` of a `system=xlm_classifier` run."""
        folder = Path(folder)
        if (kind := kind_of(folder)) != "classifier":
            raise UserError(f"{folder} is a {kind} model, not a classifier (system=xlm_classifier)")
        task = json.loads((folder / "task.json").read_bytes())
        classifier = cls.create(Architecture.load(folder), Vocabulary.load(folder), **task)
        classifier.model.load_state_dict(load_file(folder / WEIGHTS))
        classifier.model.eval().to("cuda" if torch.cuda.is_available() else "cpu")
        return classifier

    def save(self, folder: Path) -> None:
        self.model.shape.save(folder)
        self.vocabulary.save(folder)
        (folder / WEIGHTS).write_bytes(save(self.model.state_dict()))
        (folder / "task.json").write_text(json.dumps({"labels": self.labels, "texts": self.texts}))

    def knows(self, language: str) -> bool:
        return not self.vocabulary.languages or language in self.vocabulary.languages

    def number_of(self, language: str) -> int:
        if not self.knows(language):
            asked = f"cannot read {language}" if language else "must be told the language"
            raise UserError(f"this model {asked}; it knows {' and '.join(self.vocabulary.languages)}")
        return self.vocabulary.languages.index(language) if self.vocabulary.languages else 0

    def classify(self, examples: Iterable[Input], language: str = "") -> list[str]:
        """The likeliest label of each text, or pair of texts. A hub model needs no `language`."""
        return [self.labels[best] for best in self.probabilities(examples, language).argmax(1)]

    @torch.no_grad()
    def probabilities(self, examples: Iterable[Input], language: str = "") -> NDArray[np.float32]:
        """[examples, labels]"""
        if isinstance(examples, str):
            raise UserError("a classifier takes a list of examples, not one string")
        number = self.number_of(language)
        inputs = [(example,) if isinstance(example, str) else example for example in examples]
        if any(len(texts) != self.texts for texts in inputs):
            raise UserError(f"this model labels {'pairs of texts' if self.texts == 2 else 'single texts'}")
        rows = encode_examples(self.vocabulary, inputs, language)
        result = np.zeros((len(rows), len(self.labels)), np.float32)
        for batch in batches_by_length(rows.lengths, TOKENS):
            result[batch] = self.model(rows.take(batch), number).softmax(1).cpu().numpy()
        return result
