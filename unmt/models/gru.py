"""Artetxe et al. (2018): one bidirectional GRU encoder over frozen cross-lingual embeddings, and a decoder with
global attention (Luong et al. 2015) for each language.

The languages share one BPE vocabulary, though each has its own vector for a piece. A decoder is not fed its last
attention result, so that training runs each layer over the whole sentence at once.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unmt.data.subwords import SPECIALS
from unmt.models.architecture import GruArchitecture
from unmt.models.base import Seq2Seq
from unmt.models.layers import Dropout
from unmt.models.output import OutputLayer
from unmt.models.packed import Packed


class Recurrence(nn.GRU):
    """One layer, always in float32: a state that is rounded at every step drifts."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)

    def run(self, inputs: Tensor, state: Tensor | None = None) -> Tensor:
        """[B, L, inputs] and the state before them [B, width] -> [B, L, width]"""
        with torch.autocast(inputs.device.type, enabled=False):
            return self(inputs.float(), None if state is None else state[None].float().contiguous())[0]


class Bidirectional(nn.Module):
    """Two GRUs on padded rows. Packed sequences would do the same, with a far slower gradient on a CPU."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.rightward, self.leftward = Recurrence(inputs, width // 2), Recurrence(inputs, width // 2)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        # Reverses a row's real tokens and leaves its padding behind them; applied twice, it changes nothing.
        mirror = ((lengths[:, None] - 1 - torch.arange(rows.size(1), device=rows.device)) % rows.size(1))[
            ..., None
        ]
        leftward = self.leftward.run(rows.take_along_dim(mirror, 1)).take_along_dim(mirror, 1)
        return torch.cat([self.rightward.run(rows), leftward], dim=2)


class SourceEmbeddings(nn.Module):
    def __init__(self, shape: GruArchitecture, vocabulary: int, languages: int) -> None:
        super().__init__()
        vectors = torch.randn(vocabulary, shape.embedding).repeat(languages, 1, 1)
        self.pieces = nn.Parameter(vectors, requires_grad=not shape.frozen_embeddings)
        self.specials = nn.Embedding(len(SPECIALS), shape.embedding)  # no text has them, so they are learnt

    def forward(self, tokens: Tensor, languages: Tensor) -> Tensor:
        special = tokens < len(SPECIALS)
        pieces = F.embedding(languages * self.pieces.size(1) + tokens, self.pieces.flatten(0, 1))
        return torch.where(special[:, None], self.specials(tokens * special), pieces)


class AttentionalDecoder(nn.Module):
    def __init__(self, shape: GruArchitecture, vocabulary: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, shape.embedding)
        self.bridge = nn.Linear(shape.width, shape.decoder_layers * shape.width)
        widths = [shape.embedding] + [shape.width] * (shape.decoder_layers - 1)
        self.layers = nn.ModuleList(Recurrence(inputs, shape.width) for inputs in widths)
        self.query = nn.Linear(shape.width, shape.width, bias=False)
        self.mix = nn.Linear(2 * shape.width, shape.width)
        self.dropout = Dropout(shape.dropout)
        self.output_weight = nn.Parameter(torch.randn(vocabulary, shape.width) * shape.width**-0.5)
        self.output_bias = nn.Parameter(torch.zeros(vocabulary))

    def first_states(self, memory: Tensor, mask: Tensor) -> list[Tensor]:
        """Each layer's, from the mean of the source's states [B, K, D] under the mask [B, 1, K]."""
        mean = (memory * mask.mT).sum(1) / mask.sum(2)
        return list(self.bridge(mean).tanh().chunk(len(self.layers), dim=1))

    def forward(
        self, tokens: Tensor, states: list[Tensor], memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """Outputs [hypotheses, L, D] and the last states. Consecutive hypotheses may share a row of `memory`."""
        outputs, last = self.tokens(tokens), []
        for layer, state in zip(self.layers, states, strict=True):
            assert isinstance(layer, Recurrence)
            outputs = layer.run(self.dropout(outputs), state)
            last.append(outputs[:, -1])
        queries = self.query(outputs).reshape(len(memory), -1, outputs.size(2))
        with torch.autocast(memory.device.type, enabled=False):
            weights = (queries.float() @ memory.mT).masked_fill(~mask, -torch.inf).softmax(2)
            context = (weights @ memory).view(outputs.shape)
        return self.dropout(self.mix(torch.cat([outputs, context], dim=2)).tanh()), last


class Gru(Seq2Seq):
    shape: GruArchitecture

    def __init__(self, shape: GruArchitecture, vocabulary: int, languages: int) -> None:
        super().__init__(vocabulary, languages)
        self.shape = shape
        self.embeddings = SourceEmbeddings(shape, vocabulary, languages)
        widths = [shape.embedding] + [shape.width] * (shape.encoder_layers - 1)
        self.encoder = nn.ModuleList(Bidirectional(inputs, shape.width) for inputs in widths)
        self.decoders = nn.ModuleList(AttentionalDecoder(shape, vocabulary) for _ in range(languages))
        self.dropout = Dropout(shape.dropout)

    def decoder_of(self, language: int) -> AttentionalDecoder:
        decoder = self.decoders[language]
        assert isinstance(decoder, AttentionalDecoder)
        return decoder

    def encoder_states(self, source: Packed) -> Iterator[Tensor]:
        states = self.embeddings(source.tokens, source.languages)
        yield F.pad(states, (0, self.shape.width - self.shape.embedding))
        lengths = source.mask.sum(-1).flatten()
        for layer in self.encoder:
            states = source.unpad(layer(source.pad(self.dropout(states)), lengths))
            yield states

    def decode(self, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        decoder = self.decoder_of(int(target.languages[0]))
        memory, mask = source.pad(memory), source.mask[:, 0]
        tokens = target.pad(target.tokens[:, None])[..., 0]
        outputs, _ = decoder(tokens, decoder.first_states(memory, mask), memory, mask)
        return target.unpad(outputs)[: target.size].float()

    def output_layer(self, language: int) -> OutputLayer:
        decoder = self.decoder_of(language)
        return OutputLayer.over(self.allowed[language], decoder.output_weight, decoder.output_bias)

    def start(self, source: Packed, language: int, entries: int, static: bool = False) -> "GruDecoding":
        return GruDecoding(self, source, language)

    @torch.no_grad()
    def start_from_vectors(self, vectors: Tensor) -> None:
        # A piece that one language's text lacks, as in a copied sentence, has the other's vector.
        vectors = torch.where(vectors.any(2, keepdim=True), vectors, F.normalize(vectors.sum(0)))
        known = vectors.any(2, keepdim=True)
        self.embeddings.pieces.copy_(
            torch.where(known, vectors * vectors.size(2) ** 0.5, self.embeddings.pieces)
        )
        for language, table in enumerate(self.embeddings.pieces):
            self.decoder_of(language).tokens.weight.copy_(table)

    def train_to_write(self, languages: set[int]) -> None:
        for language, decoder in enumerate(self.decoders):
            decoder.requires_grad_(language in languages)


class GruDecoding:
    """Incremental decoding of a batch: all that search sees of the model."""

    static = False

    def __init__(self, model: Gru, source: Packed, language: int) -> None:
        self.decoder, self.output = model.decoder_of(language), model.output_layer(language)
        self.memory, self.mask = source.pad(model.encode(source)), source.mask[:, 0]
        self.states = self.decoder.first_states(self.memory, self.mask)
        self.pieces = self.output.pieces

    def step(self, tokens: Tensor) -> Tensor:
        outputs, self.states = self.decoder(tokens[:, None], self.states, self.memory, self.mask)
        return self.output(outputs[:, 0]).float()

    def select(self, hypotheses: Tensor, sentences: Tensor | None = None) -> None:
        self.states = [state.index_select(0, hypotheses) for state in self.states]
        if sentences is not None:
            self.memory, self.mask = self.memory[sentences], self.mask[sentences]
