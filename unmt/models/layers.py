"""Transformer layers over packed tokens, pre-norm or post-norm (as BERT and XLM are)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from unmt.models.architecture import Architecture
from unmt.models.linear import Linear
from unmt.models.packed import Packed


class Dropout(nn.Dropout):
    """On a CPU, drawing the mask is the cost, so one 64-bit draw decides eight units (p in 256ths)."""

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.p == 0 or states.device.type != "cpu":
            return super().forward(states)
        size, threshold = states.numel(), min(255, round(self.p * 256))
        draws = torch.empty((size + 7) // 8, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        keep = draws[:size].ge_(threshold).view(states.shape)
        return states * keep.to(states.dtype).mul_(256 / (256 - threshold))


def layer_norm(shape: Architecture) -> nn.Module:
    return nn.LayerNorm(shape.width, shape.norm_epsilon)


def attend(
    queries: Tensor, keys_values: Tensor, heads: int, mask: Tensor | None = None, causal: bool = False
) -> Tensor:
    """Fused attention of queries [B, Q, D] over keys and values side by side [B, K, 2D]."""
    if queries.device.type == "cpu" and torch.is_autocast_enabled("cpu"):
        with torch.autocast("cpu", enabled=False):  # on short rows, the bfloat16 kernel is four times slower
            return attend(queries.float(), keys_values.float(), heads, mask, causal)
    keys, values = keys_values.unflatten(2, (2, heads, -1)).permute(2, 0, 3, 1, 4)
    queries = queries.unflatten(2, (heads, -1)).transpose(1, 2)
    mixed = F.scaled_dot_product_attention(queries, keys, values, attn_mask=mask, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.output = Linear(width, width)

    def forward(
        self, states: Tensor, layout: Packed, keys_values: Tensor, mask: Tensor | None, causal: bool = False
    ) -> Tensor:
        mixed = attend(layout.pad(self.query(states)), keys_values, self.heads, mask, causal)
        return self.output(layout.unpad(mixed))

    def step(self, states: Tensor, keys_values: Tensor, mask: Tensor) -> Tensor:
        """One token per hypothesis. Consecutive hypotheses share a row of `keys_values`."""
        queries = self.query(states).view(len(keys_values), -1, states.size(1))
        return self.output(attend(queries, keys_values, self.heads, mask).flatten(0, 1))


@dataclass
class LayerCache:
    memory: Tensor  # [sentences, source length, 2D] keys and values of the source
    past: Tensor  # [sentences, entries, 2D] keys and values of all their hypotheses' tokens

    @classmethod
    def of(cls, memory: Tensor, entries: int, zeroed: bool) -> "LayerCache":
        memory = memory.float() if memory.device.type == "cpu" else memory  # as `attend` wants it
        past = memory.new_empty(len(memory), entries, memory.size(2))
        return cls(memory, past.zero_() if zeroed else past)


class Layer(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.pre_norm = shape.pre_norm
        self.dropout = Dropout(shape.dropout)
        self.attention = Attention(shape.width, shape.heads)
        self.attention_norm = layer_norm(shape)
        self.feed_forward = nn.Sequential(
            Linear(shape.width, shape.feed_forward), nn.GELU(), Linear(shape.feed_forward, shape.width)
        )
        self.feed_forward_norm = layer_norm(shape)

    def residual(self, states: Tensor, norm: nn.Module, block: Callable[[Tensor], Tensor]) -> Tensor:
        if self.pre_norm:
            return states + self.dropout(block(norm(states)))
        return norm(states + self.dropout(block(states)))

    def attend_to_self(self, states: Tensor, layout: Packed, causal: bool) -> Tensor:
        def block(x: Tensor) -> Tensor:
            keys_values = layout.pad(self.attention.key_value(x))
            # Padding comes last, so a causal mask hides it already.
            return self.attention(x, layout, keys_values, None if causal else layout.mask, causal)

        return self.residual(states, self.attention_norm, block)

    def transform(self, states: Tensor) -> Tensor:
        return self.residual(states, self.feed_forward_norm, self.feed_forward)


class EncoderLayer(Layer):
    def forward(self, states: Tensor, layout: Packed, causal: bool) -> Tensor:
        return self.transform(self.attend_to_self(states, layout, causal))


class DecoderLayer(Layer):
    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.cross_attention = Attention(shape.width, shape.heads)
        self.cross_attention_norm = layer_norm(shape)

    def read(self, memory: Tensor, source: Packed) -> Tensor:
        return source.pad(self.cross_attention.key_value(memory))

    def forward(self, states: Tensor, target: Packed, memory: Tensor, source: Packed) -> Tensor:
        states = self.residual(
            self.attend_to_self(states, target, causal=True),
            self.cross_attention_norm,
            lambda x: self.cross_attention(x, target, self.read(memory, source), source.mask),
        )
        return self.transform(states)

    def step(
        self, states: Tensor, cache: LayerCache, slots: Tensor, visible: Tensor, source_mask: Tensor
    ) -> Tensor:
        """A sentence's hypotheses write to `slots` of the cache, and read what the mask `visible` spans."""

        def look_back(x: Tensor) -> Tensor:
            entries = self.attention.key_value(x).unflatten(0, (-1, len(slots)))
            cache.past.index_copy_(1, slots, entries.to(cache.past.dtype))
            return self.attention.step(x, cache.past[:, : visible.size(3)], visible)

        states = self.residual(
            self.residual(states, self.attention_norm, look_back),
            self.cross_attention_norm,
            lambda x: self.cross_attention.step(x, cache.memory, source_mask),
        )
        return self.transform(states)
