"""The sizes of a Transformer."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from unmt.errors import UserError
from unmt.options import Count, Natural, Positive, Probability


@dataclass(frozen=True)
class Architecture:
    width: Count
    heads: Count
    feed_forward: Count
    encoder_layers: Count
    decoder_layers: Natural
    pre_norm: bool  # false gives BERT's and XLM's post-norm layers
    dropout: Probability = 0.1
    norm_epsilon: Positive = 1e-5

    def __post_init__(self) -> None:
        if self.width % (2 * self.heads):
            raise UserError(f"model.width={self.width} must be a multiple of twice model.heads={self.heads}")

    @classmethod
    def load(cls, folder: Path) -> "Architecture":
        return cls(**json.loads((folder / "architecture.json").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "architecture.json").write_text(json.dumps(asdict(self), indent=2))

    def multiplications(self, vocabulary: int) -> int:
        """Multiplications in a forward pass, per target token and its source token."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        layers = self.encoder_layers + self.decoder_layers
        return layers * (attention + feed_forward) + self.decoder_layers * attention + vocabulary * self.width
