"""The encoder of one of our own networks: a pretrained language model or a translator."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.data.subwords import END, POSITIONS
from unmt.encoders.base import Encoder, Pieces
from unmt.hardware import Hardware
from unmt.models.packed import Packed
from unmt.translators.network import Network


class NetworkEncoder(Encoder):
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        network = Network.load(folder)
        self.model, self.vocabulary = network.model, network.vocabulary
        super().__init__(self.model, hardware)
        self.depth, self.width = self.model.shape.encoder_layers, self.model.shape.width
        self.longest = POSITIONS - 2  # END comes after them and, in an imported network, START before

    def split(self, sentences: Sequence[str], language: str) -> list[Pieces]:
        subwords = self.vocabulary.subwords
        texts = [self.vocabulary.cased(sentence, language) for sentence in sentences]
        return [
            Pieces(text, ids, _spans(text, [subwords.texts[piece] for piece in ids]))
            for text, ids in zip(texts, (row.tolist() for row in subwords.encode(texts)), strict=True)
        ]

    def states(self, windows: Ragged, language: str) -> Iterator[Tensor]:
        source = Packed.of(windows.appended(END), self.vocabulary.languages.index(language), self.device)
        inner = torch.from_numpy(np.arange(len(windows.values)) + windows.row_ids()).to(self.device)
        return (states[inner] for states in self.model.encoder_states(source))


def _spans(text: str, pieces: Sequence[str]) -> list[tuple[int, int]]:
    """Where each piece stands. One that writes nothing, as a byte or a lone space, gets the next character."""
    spans: list[tuple[int, int]] = []
    place = 0
    for piece in pieces:
        if piece == " " and spans:
            place = text.find(" ", place) + 1 or place
        written = piece.strip()
        start = text.find(written, place)
        if written and start >= 0:
            place = start + len(written)
            spans.append((start, place))
        else:
            spans.append((place, place + 1))
    return spans
