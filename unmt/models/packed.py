"""Sentences laid end to end. Only attention sees a padded layout; every other layer works on real tokens."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.models.cuda import upload

ROUND_TO = 32  # matrix kernels are compiled per shape, which costs more than a few filler tokens do


@dataclass(frozen=True)
class Packed:
    size: int  # real tokens; the fillers after them take up padding slots, and affect nothing
    tokens: Tensor  # [N]
    positions: Tensor  # [N]
    languages: Tensor  # [N]
    slots: Tensor  # [N] each token's place in the flattened padded layout
    mask: Tensor  # [B, 1, 1, L] true on real tokens

    @classmethod
    def of(
        cls, rows: Ragged, languages: ArrayLike, device: torch.device, positions: ArrayLike | None = None
    ) -> "Packed":
        """`languages` is one number or one per token. Positions count from each row's start unless given."""
        size = len(rows.values)
        total = size + -size % ROUND_TO
        mask = np.arange(max(int(rows.lengths.max()), -(-total // len(rows)))) < rows.lengths[:, None]
        columns = np.zeros((4, total), np.int64)
        columns[0, :size] = rows.values
        columns[1, :size] = rows.positions() if positions is None else positions
        columns[2, :size] = languages
        columns[3] = np.argsort(~mask.ravel(), kind="stable")[:total]
        tokens, places, codes, slots = upload(columns, device)
        return cls(size, tokens, places, codes, slots, upload(mask, device)[:, None, None])

    def pad(self, states: Tensor) -> Tensor:
        """[N, D] -> [B, L, D]"""
        rows, longest = len(self.mask), self.mask.size(-1)
        padded = states.new_zeros(rows * longest, states.size(1)).index_copy_(0, self.slots, states)
        return padded.view(rows, longest, -1)

    def unpad(self, states: Tensor) -> Tensor:
        """[B, L, D] -> [N, D]"""
        return states.flatten(0, 1).index_select(0, self.slots)
