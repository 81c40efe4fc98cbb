"""What training, search and the model folder ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from unmt.models.architecture import Shape
from unmt.models.output import OutputLayer
from unmt.models.packed import Packed
from unmt.models.search import Decoder


class Seq2Seq(nn.Module, ABC):
    """An encoder, whose weights are named `embeddings*` and `encoder*`, and a decoder, which has all others."""

    shape: Shape
    allowed: Tensor  # [languages, V] which pieces each language may be written with

    def __init__(self, vocabulary: int, languages: int) -> None:
        super().__init__()
        self.register_buffer("allowed", torch.ones(languages, vocabulary, dtype=torch.bool))
        # glibc maps each large block anew, page by page, until a larger one of under 32 MiB has been freed.
        torch.empty(31 << 20, dtype=torch.uint8)

    @property
    def device(self) -> torch.device:
        return self.allowed.device

    @abstractmethod
    def encoder_states(self, source: Packed) -> Iterator[Tensor]:
        """The embeddings, then each layer's output, all [N, width]. Layers run only as they are asked for."""

    def encode(self, source: Packed) -> Tensor:
        *_, states = self.encoder_states(source)
        return states

    @abstractmethod
    def decode(self, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        """The states [real target tokens, width] that the output layer reads."""

    @abstractmethod
    def output_layer(self, language: int) -> OutputLayer: ...

    @abstractmethod
    def start(self, source: Packed, language: int, entries: int, static: bool = False) -> Decoder:
        """With room for `entries` tokens per sentence, over all hypotheses. `static` is a wish."""

    @abstractmethod
    def start_from_vectors(self, vectors: Tensor) -> None:
        """Take the embeddings from unit vectors [languages, V, D], which are zero where a piece has none."""

    def start_from(self, pretrained: "Seq2Seq") -> None:
        self.load_state_dict(pretrained.state_dict() | {"allowed": self.allowed})

    def take_decoder(self, other: "Seq2Seq") -> None:
        theirs = other.state_dict().items()
        decoder = {name: value for name, value in theirs if not name.startswith(("embeddings", "encoder"))}
        self.load_state_dict(self.state_dict() | decoder)

    def train_to_write(self, languages: set[int]) -> None:
        """Freeze the weights that serve only to write other languages: DDP waits for every gradient."""
