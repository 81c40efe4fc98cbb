"""The linear layer. On AMD processors torch's float32 products leave AVX-512 unused, so inference calls oneDNN."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn


@cache
def _onednn_is_faster() -> bool:
    processor = torch.cpu.get_capabilities()
    suited = "AMD" in processor.get("cpu_name", "") and processor.get("avx512_f", False)
    return suited and torch.backends.mkldnn.is_available()


def linear(states: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    plain = states.is_cpu and states.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if plain and not torch.is_grad_enabled() and _onednn_is_faster():
        return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return F.linear(states, weight, bias)


class Linear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)
