"""The sizes of a network: the options under `model.`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from unmt.errors import UserError
from unmt.options import Count, Natural, Positive, Probability

FILE = "architecture.json"


class _Stored:
    def save(self: "Shape", folder: Path) -> None:  # type: ignore[misc]
        (folder / FILE).write_text(json.dumps(asdict(self), indent=2))


@dataclass(frozen=True)
class Architecture(_Stored):
    """Of a Transformer."""

    width: Count
    heads: Count
    feed_forward: Count
    encoder_layers: Count
    decoder_layers: Natural
    pre_norm: bool  # false gives BERT's and XLM's post-norm layers
    dropout: Probability = 0.1
    norm_epsilon: Positive = 1e-5
    shared_embeddings: bool = True  # by encoder and decoder; false when the two start differently
    bert: bool = False  # set by importing a hub encoder: see models/bert.py

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise UserError(f"model.width={self.width} must be a multiple of twice model.heads={self.heads}")

    @classmethod
    def load(cls, folder: Path) -> "Architecture":
        return cls(**json.loads((folder / FILE).read_bytes()))

    @property
    def embedding(self) -> int:
        return self.width

    def multiplications(self, vocabulary: int) -> int:
        """Multiplications in a forward pass, per target token and its source token."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        layers = self.encoder_layers + self.decoder_layers
        return layers * (attention + feed_forward) + self.decoder_layers * attention + vocabulary * self.width


@dataclass(frozen=True)
class GruArchitecture(_Stored):
    width: Count  # of a layer; each direction of the encoder has half
    embedding: Count
    encoder_layers: Count
    decoder_layers: Count
    dropout: Probability
    frozen_embeddings: bool  # the encoder's
    kind: Literal["gru"] = "gru"

    def __post_init__(self) -> None:
        if self.width % 2 or self.width < self.embedding:
            raise UserError(
                f"model.width={self.width} must be even, and at least model.embedding={self.embedding}"
            )

    def multiplications(self, vocabulary: int) -> int:
        """As for a Transformer. Each of a layer's three gates reads its input and its state."""
        inputs = 2 * self.embedding + (self.encoder_layers + self.decoder_layers - 2) * self.width
        states = self.encoder_layers * self.width // 2 + self.decoder_layers * self.width
        return self.width * (3 * (inputs + states) + 3 * self.width + vocabulary)


Shape = Architecture | GruArchitecture


def load_shape(folder: Path) -> Shape:
    sizes = json.loads((folder / FILE).read_bytes())
    return GruArchitecture(**sizes) if "kind" in sizes else Architecture(**sizes)
