"""XLM's Transformer: token, position and language embeddings, tied output weights, one model for all languages.

Learned positions, a norm on the embeddings, GELU and optional post-norm make it a superset of BERT's layout,
and CTranslate2 has all four.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor, nn

from unmt.data.subwords import POSITIONS
from unmt.models.architecture import Architecture
from unmt.models.base import Seq2Seq
from unmt.models.decoding import Decoding
from unmt.models.layers import DecoderLayer, Dropout, EncoderLayer, layer_norm
from unmt.models.output import OutputLayer
from unmt.models.packed import Packed

OWN_SHARE = 0.35  # of a token's own vector beside the one that it shares with its translations


class Embeddings(nn.Module):
    def __init__(self, shape: Architecture, vocabulary: int, languages: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, shape.width)
        self.positions = nn.Embedding(POSITIONS, shape.width)
        self.languages = nn.Embedding(languages, shape.width)
        self.norm = layer_norm(shape)
        self.dropout = Dropout(shape.dropout)

        scale = 0.5 * shape.width**-0.5
        nn.init.normal_(self.tokens.weight, std=scale)
        nn.init.normal_(self.languages.weight, std=scale / 4)
        # Positions start as sinusoids, so that a short run need not learn which ones are neighbours.
        angles = torch.outer(torch.arange(POSITIONS), 1000 ** -torch.linspace(0, 1, shape.width // 2))
        self.positions.weight.data.copy_(scale * torch.cat([angles.sin(), angles.cos()], dim=1))

    @torch.no_grad()
    def align(self, translations: csr_array) -> None:
        """Draw each token's random vector towards those of its translations, given as p(column | row)."""
        shared = self.tokens.weight.numpy()
        for _ in range(3):
            shared = shared + translations @ shared
        mixed = F.normalize(torch.from_numpy(shared).float()) + OWN_SHARE * F.normalize(self.tokens.weight)
        self.tokens.weight.copy_(F.normalize(mixed) * self.tokens.weight.norm(dim=1, keepdim=True))

    @torch.no_grad()
    def start_from_vectors(self, vectors: Tensor) -> None:
        """A token takes the mean direction of its vectors [languages, V, D], if it has any."""
        weight, known = self.tokens.weight, vectors.any(2).any(0)
        weight[known] = (F.normalize(vectors.sum(0)) * weight.norm(dim=1, keepdim=True))[known]

    def forward(self, tokens: Tensor, positions: Tensor, languages: Tensor) -> Tensor:
        return self.dropout(
            self.norm(self.tokens(tokens) + self.positions(positions) + self.languages(languages))
        )


class Transformer(Seq2Seq):
    """An encoder and a decoder, by default over shared embeddings; with no decoder layers, a language model."""

    shape: Architecture

    def __init__(self, shape: Architecture, vocabulary: int, languages: int) -> None:
        super().__init__(vocabulary, languages)
        self.shape = shape
        self.embeddings = Embeddings(shape, vocabulary, languages)
        self.encoder = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))
        self.encoder_norm = layer_norm(shape) if shape.pre_norm else nn.Identity()
        self.decoder = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
        self.decoder_norm = layer_norm(shape) if shape.pre_norm and self.decoder else nn.Identity()
        self.output_bias = nn.Parameter(torch.zeros(vocabulary))
        self.decoder_embeddings = (
            None if shape.shared_embeddings else Embeddings(shape, vocabulary, languages)
        )

    @property
    def target_embeddings(self) -> Embeddings:
        return self.decoder_embeddings or self.embeddings

    @property
    def all_embeddings(self) -> list[Embeddings]:
        return [module for module in self.children() if isinstance(module, Embeddings)]

    def encoder_states(self, source: Packed, causal: bool = False) -> Iterator[Tensor]:
        states = self.embeddings(source.tokens, source.positions, source.languages)
        for layer in self.encoder:
            yield states
            states = layer(states, source, causal)
        yield self.encoder_norm(states)

    def encode(self, source: Packed, causal: bool = False) -> Tensor:
        *_, states = self.encoder_states(source, causal)
        return states

    def decode(self, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        states = self.target_embeddings(target.tokens, target.positions, target.languages)
        for layer in self.decoder:
            states = layer(states, target, memory, source)
        return self.decoder_norm(states[: target.size])

    def output_layer(self, language: int | None = None) -> OutputLayer:
        """The output layer of one language, or of all together."""
        allowed = self.allowed.any(0) if language is None else self.allowed[language]
        return OutputLayer.over(allowed, self.target_embeddings.tokens.weight, self.output_bias)

    def start(self, source: Packed, language: int, entries: int, static: bool = False) -> Decoding:
        layers = [layer for layer in self.decoder if isinstance(layer, DecoderLayer)]
        parts = self.target_embeddings, layers, self.decoder_norm, self.output_layer(language)
        return Decoding(*parts, self.encode(source), source, language, entries, static)

    def start_from_vectors(self, vectors: Tensor) -> None:
        for embeddings in self.all_embeddings:
            embeddings.start_from_vectors(vectors)

    def start_from(self, pretrained: Seq2Seq) -> None:
        """Copy a translator, or a language model into both encoder and decoder (cross-attention stays random)."""
        weights = {name: value for name, value in pretrained.state_dict().items() if name != "allowed"}
        as_decoder = {
            f"decoder_{name}"
            if name.startswith("embeddings")
            else name.replace("encoder", "decoder", 1): value
            for name, value in weights.items()
        }
        self.load_state_dict(as_decoder | weights, strict=False)
