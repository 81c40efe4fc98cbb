"""The linear layer. On AMD processors torch's float32 products leave AVX-512 unused, so oneDNN is called instead."""

from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unmt.models.packed import ROUND_TO

WORTH_RECORDING = 1 << 22  # multiplications, from which a gradient written in Python is the quicker


@cache
def _onednn_is_faster() -> bool:
    processor = torch.cpu.get_capabilities()
    suited = "AMD" in processor.get("cpu_name", "") and processor.get("avx512_f", False)
    return suited and torch.backends.mkldnn.is_available()


def linear(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    plain = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if plain and _onednn_is_faster():
        if not torch.is_grad_enabled():
            return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
        packed = states.dim() == 2 and len(states) % ROUND_TO == 0  # so that shapes are few
        if packed and bias is not None and len(states) * weight.numel() >= WORTH_RECORDING:
            return _Recorded.apply(states, weight, bias)
    return F.linear(states, weight, bias)


class _Recorded(torch.autograd.Function):
    """oneDNN's product has no gradient of its own. None is recorded inside these methods, so `linear` calls it."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(states, weight)
        return linear(states, weight, bias)

    @staticmethod
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, weight = ctx.saved_tensors
        return linear(errors, weight.T), linear(errors.T, states.T), errors.sum(0)


class Linear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)
