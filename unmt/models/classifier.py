"""A linear head on an encoder's first hidden state (Devlin et al. 2019; Lample and Conneau 2019).

Unlike theirs, our embeddings are frozen. Training would move only the pieces of its own language, away from
those of the languages that the classifier is meant for.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from unmt.data.ragged import Ragged
from unmt.data.subwords import END, POSITIONS, START
from unmt.models.architecture import Architecture
from unmt.models.bert import Bert
from unmt.models.layers import Dropout
from unmt.models.packed import Packed
from unmt.models.transformer import Transformer


def framed(examples: Iterable[Sequence[NDArray[np.int32]]]) -> Ragged:
    """START, then each of an example's one or two texts with END. What is too long loses the longer text's end."""

    def row(texts: Sequence[NDArray[np.int32]]) -> list[int]:
        room = POSITIONS - 1 - len(texts)
        limit = room if len(texts) == 1 else max(room // 2, room - min(map(len, texts)))
        return [START, *(piece for text in texts for piece in (*text[:limit], END))]

    return Ragged.from_rows(map(row, examples))


class SequenceClassifier(nn.Module):
    def __init__(self, shape: Architecture, vocabulary: int, languages: int, labels: int) -> None:
        """`languages` is 0 for a hub model, which reads all alike."""
        super().__init__()
        self.shape, self.languages = shape, max(1, languages)
        # Each language has a second embedding, for the second text of a pair.
        self.encoder = Transformer(
            replace(shape, bert=False, shared_embeddings=True), vocabulary, 2 * self.languages
        )
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.output_bias.requires_grad_(False)
        self.dropout = Dropout(shape.dropout)
        self.head = nn.Linear(shape.width, labels)

    def start_from(self, pretrained: nn.Module) -> None:
        weights = {name: value for name, value in pretrained.state_dict().items() if name != "allowed"}
        first = weights["embeddings.languages.weight"]
        first = first if len(first) else torch.zeros(1, self.shape.width)
        second = first + weights["second_segment"] if isinstance(pretrained, Bert) else first
        weights["embeddings.languages.weight"] = torch.cat([first, second])
        self.encoder.load_state_dict(weights, strict=False)

    def first_states(self, rows: Ragged, language: int) -> Tensor:
        """[B, D], of `framed` rows."""
        ends = np.cumsum(rows.values == END) - (rows.values == END)  # before each token
        second = ends - ends[rows.offsets[:-1]][rows.row_ids()]
        states = self.encoder.encode(Packed.of(rows, language + self.languages * second, self.encoder.device))
        return states.index_select(0, torch.tensor(rows.offsets[:-1], device=states.device))

    def forward(self, rows: Ragged, language: int) -> Tensor:
        """Scores [B, labels]."""
        return self.head(self.dropout(self.first_states(rows, language))).float()
