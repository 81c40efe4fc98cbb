"""The output layer, and a cross-entropy that never holds all its logits at once."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from unmt.models.linear import linear

ALIGNMENT = {"cpu": 1, "cuda": 8}  # of the number of logits, for a GPU's fastest products
BLOCK = {"cpu": 1 << 20, "cuda": 1 << 27}  # logits at a time: what stays in a CPU's cache, or fills a GPU


@dataclass(frozen=True)
class OutputLayer:
    """The projection onto the pieces that one language may use. Scores are over `pieces`."""

    pieces: Tensor  # [V] ascending ids
    weight: Tensor  # [V, D], and padding whose logits are -inf
    bias: Tensor

    @staticmethod
    def over(allowed: Tensor, weight: Tensor, bias: Tensor) -> "OutputLayer":
        """With the rows of a whole vocabulary's weights that the mask `allowed` keeps."""
        pieces = allowed.nonzero()[:, 0]
        weight, bias = weight.index_select(0, pieces), bias.index_select(0, pieces)
        if padding := -len(pieces) % ALIGNMENT[pieces.device.type]:
            weight, bias = F.pad(weight, (0, 0, 0, padding)), F.pad(bias, (0, padding), value=-torch.inf)
        return OutputLayer(pieces, weight, bias)

    def __call__(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)[..., : len(self.pieces)]

    def loss(self, states: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """Cross-entropy summed over states [N, D], whose targets [N] must be among `pieces`."""
        columns = torch.searchsorted(self.pieces, targets)
        return _CrossEntropy.apply(
            states, self.weight, self.bias, columns, len(self.pieces), smoothing, torch.is_grad_enabled()
        )


class _CrossEntropy(torch.autograd.Function):
    """Works through the rows in blocks, and takes each block's gradient while its logits are at hand."""

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor,
        columns: Tensor,
        pieces: int,
        smoothing: float,
        train: bool,
    ) -> Tensor:
        d_states, d_weight, d_bias = (torch.zeros_like(x) for x in (states, weight, bias))
        device = states.device.type
        if torch.is_autocast_enabled(device):
            states, weight, bias = (x.to(torch.get_autocast_dtype(device)) for x in (states, weight, bias))
        total, size = d_bias.new_zeros(()), max(512, BLOCK[device] // len(weight))
        for start in range(0, len(states), size):
            block, wanted = states[start : start + size], columns[start : start + size, None]
            product = linear if len(block) == size else F.linear  # the former compiles anew for each shape
            logits = product(block, weight, bias)
            # In bfloat16, rounding the probabilities loses less than rounding the logits has.
            errors = logits.softmax(1, dtype=logits.dtype)
            right = errors.gather(1, wanted).float()
            total -= right.clamp(min=torch.finfo().tiny).log().sum()
            if smoothing:  # a piece's log-probability is the right one's plus the difference of their logits
                total += smoothing * (
                    logits.gather(1, wanted).float().sum() - logits[:, :pieces].mean(1).float().sum()
                )
                errors -= smoothing / pieces
            if train:
                # Not scatter_, which on a CPU copies all of a bfloat16 tensor to float32 and back.
                rows = torch.arange(len(block), device=states.device)[:, None]
                errors[rows, wanted] = (right - (1 - smoothing) - smoothing / pieces).to(errors)
                d_bias += errors.sum(0, dtype=errors.dtype)
                d_states[start : start + size] = product(errors, weight.T)
                d_weight += product(errors.T, block.T)
        ctx.save_for_backward(d_states, d_weight, d_bias)
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * scale for gradient in ctx.saved_tensors), None, None, None, None)
