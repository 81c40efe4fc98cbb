"""Incremental decoding with the Transformer: all that search sees of it.

The key-value cache is allocated once and has one row per sentence. Each hypothesis adds its entries to that row and
attends, by a mask, to those of its own ancestors. So a beam is reordered without moving the cache.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from unmt.models.layers import DecoderLayer, LayerCache
from unmt.models.output import OutputLayer
from unmt.models.packed import Packed

ALIGNMENT = 16  # of a mask's rows, as fused GPU attention wants them


class Decoding:
    def __init__(
        self,
        embeddings: nn.Module,
        layers: Sequence[DecoderLayer],
        norm: nn.Module,
        output: OutputLayer,
        memory: Tensor,
        source: Packed,
        language: int,
        entries: int,
        static: bool,
    ) -> None:
        self.embeddings, self.layers, self.norm, self.static = embeddings, layers, norm, static
        entries += -entries % ALIGNMENT
        memories = [layer.read(memory, source) for layer in layers]
        # Cast once to the precision in use, not at every step.
        self.output, self.pieces = replace(output, weight=output.weight.to(memories[0].dtype)), output.pieces
        self.caches = [LayerCache.of(keys_values, entries, zeroed=static) for keys_values in memories]

        like = self.caches[0].memory
        # Attention adds these two to its scores: [sentences, 1, 1, source length], [sentences, hypotheses, entries].
        self.padding = like.new_zeros(source.mask.shape).masked_fill_(~source.mask, -torch.inf)
        self.ancestry = like.new_full((len(like), 1, entries), -torch.inf)
        self.language = source.tokens.new_full((), language)
        self.position, self.next_entry = source.tokens.new_zeros(()), source.tokens.new_zeros(())
        self.filled = 0  # `next_entry` on the host, which a replayed step does not advance

    def step(self, tokens: Tensor) -> Tensor:
        sentences, hypotheses, _ = self.ancestry.shape
        slots = self.next_entry + torch.arange(hypotheses, device=tokens.device)
        self.ancestry.scatter_(2, slots[None, :, None].expand(sentences, -1, -1), 0.0)
        self.filled += hypotheses
        visible = self.ancestry[:, None, :, : None if self.static else self.filled]
        states = self.embeddings(tokens, self.position[None], self.language[None])
        for layer, cache in zip(self.layers, self.caches, strict=True):
            states = layer.step(states, cache, slots, visible, self.padding)
        self.position += 1
        self.next_entry += hypotheses
        return self.output(self.norm(states)).float()

    def select(self, hypotheses: Tensor, sentences: Tensor | None = None) -> None:
        if sentences is not None:  # only the rows that change places are copied
            places = (sentences != torch.arange(len(sentences), device=sentences.device)).nonzero()[:, 0]
            for cache in self.caches:
                for rows in (cache.memory, cache.past[:, : self.filled]):
                    rows.index_copy_(0, places, rows.index_select(0, sentences[places]))
                cache.memory, cache.past = cache.memory[: len(sentences)], cache.past[: len(sentences)]
            self.padding = self.padding.index_select(0, sentences)
        self.ancestry = (
            self.ancestry.flatten(0, 1).index_select(0, hypotheses).unflatten(0, (len(self.padding), -1))
        )
