"""The Transformer with what weights imported from BERT (Devlin et al. 2019) or XLM-R also rely on.

Its encoder reads START, their [CLS], before each sequence, and a dense layer stands before the output weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.subwords import POSITIONS, START
from unmt.models.architecture import Architecture
from unmt.models.base import Seq2Seq
from unmt.models.layers import DecoderLayer, layer_norm
from unmt.models.output import OutputLayer
from unmt.models.packed import Packed
from unmt.models.transformer import Transformer


@dataclass(frozen=True)
class _Head(OutputLayer):
    transform: nn.Module

    def __call__(self, states: Tensor) -> Tensor:
        return super().__call__(self.transform(states))

    def loss(self, states: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        return super().loss(self.transform(states), targets, smoothing)


class Bert(Transformer):
    def __init__(self, shape: Architecture, vocabulary: int, languages: int) -> None:
        super().__init__(shape, vocabulary, languages)
        self.head = nn.Sequential(nn.Linear(shape.width, shape.width), nn.GELU(), layer_norm(shape))
        # What BERT adds to the second sentence of a pair. Only a classifier uses it.
        self.register_buffer("second_segment", torch.zeros(shape.width))

    def encoder_states(self, source: Packed, causal: bool = False) -> Iterator[Tensor]:
        """One state for each token of `source`, as ever: the state of START is left out."""
        if causal:  # such input has its START
            return super().encoder_states(source, causal)
        opened, places = self._opened(source)
        return (states.index_select(0, places) for states in super().encoder_states(opened))

    def _opened(self, source: Packed) -> tuple[Packed, Tensor]:
        """`source` with START before each row, and where each of its tokens now is."""
        columns = torch.stack([source.tokens, source.positions, source.languages])
        tokens, positions, languages = columns[:, : source.size].cpu().numpy()
        rows = Ragged(tokens, offsets_of(source.mask.sum(-1).flatten().cpu().numpy()))
        firsts = rows.offsets[:-1]
        opened = Packed.of(
            rows.prepended(START),
            np.insert(languages, firsts, languages[firsts]),
            self.device,
            np.insert(np.minimum(positions + 1, POSITIONS - 1), firsts, 0),
        )
        places = np.pad(np.arange(source.size) + rows.row_ids() + 1, (0, len(source.tokens) - source.size))
        return opened, torch.from_numpy(places).to(self.device)

    def output_layer(self, language: int | None = None) -> OutputLayer:
        plain = super().output_layer(language)
        return _Head(plain.pieces, plain.weight, plain.bias, self.head)

    def start_from(self, pretrained: Seq2Seq) -> None:
        super().start_from(pretrained)
        for layer in () if pretrained.shape.decoder_layers else self.decoder:
            # A fresh norm after the new cross-attention would undo the pretrained one before it. In the other
            # order, the layer computes what it did for as long as cross-attention adds nothing.
            assert isinstance(layer, DecoderLayer)
            layer.attention_norm, layer.cross_attention_norm = (
                layer.cross_attention_norm,
                layer.attention_norm,
            )
