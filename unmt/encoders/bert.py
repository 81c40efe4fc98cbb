"""The encoders of the hub that are laid out as BERT is: mBERT, DistilmBERT, XLM-R and their descendants."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.encoders import hub
from unmt.encoders.base import Encoder, Pieces
from unmt.errors import UserError
from unmt.hardware import Hardware


class BertEncoder(Encoder):
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self.tokenizer, model = hub.load_tokenizer(folder), hub.load_model(folder)
        config = model.config
        if len(self.tokenizer) > config.vocab_size:
            raise UserError(f"{folder}: the tokenizer has more pieces than the model's {config.vocab_size:,}")
        if not self.tokenizer.is_fast or None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise UserError(f"{folder}: the tokenizer must be a fast one, with a cls_token and a sep_token")
        super().__init__(model, hardware)
        self.embeddings, self.padding = model.embeddings, config.pad_token_id or 0
        self.layers = hub.layers_of(model)
        self.depth, self.width = len(self.layers), config.hidden_size
        self.longest = config.max_position_embeddings - hub.first_position(config) - 2

    def split(self, sentences: Sequence[str], language: str) -> list[Pieces]:
        pieces = self.tokenizer(
            list(sentences), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        return list(map(Pieces, sentences, pieces["input_ids"], pieces["offset_mapping"]))

    def states(self, windows: Ragged, language: str) -> Iterator[Tensor]:
        rows = windows.prepended(self.tokenizer.cls_token_id).appended(self.tokenizer.sep_token_id)
        real = np.arange(rows.lengths.max()) < rows.lengths[:, None]  # [B, L]
        padded = np.full(real.shape, self.padding)
        padded[real] = rows.values
        places = windows.row_ids() * real.shape[1] + windows.positions() + 1
        tokens, mask, inner = (torch.from_numpy(array).to(self.device) for array in (padded, real, places))
        # The model's own forward would run every layer, and hold all their states.
        states = self.embeddings(input_ids=tokens)
        yield states.flatten(0, 1)[inner]
        for layer in self.layers:
            states = layer(states, mask[:, None, None])
            yield states.flatten(0, 1)[inner]
