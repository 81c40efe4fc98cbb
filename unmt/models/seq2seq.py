"""Translating piece ids, and the loss for learning to: the one path that training and inference share."""

import numpy as np
import torch
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.data.subwords import END, POSITIONS, START
from unmt.models.packed import Packed
from unmt.models.search import beam_search, greedy_search
from unmt.models.transformer import Transformer


def translation_loss(
    model: Transformer, sources: Ragged, src: int, targets: Ragged, tgt: int, smoothing: float = 0.0
) -> Tensor:
    """Cross-entropy summed over the target pieces and each sentence's end."""
    source = Packed.of(sources.appended(END), src, model.device)
    target = Packed.of(targets.prepended(START), tgt, model.device)
    expected = torch.from_numpy(targets.appended(END).values).to(model.device, torch.int64)
    states = model.decode(target, model.encode(source), source)
    return model.output_layer(tgt).loss(states, expected, smoothing)


@torch.no_grad()
def generate(
    model: Transformer, sources: Ragged, src: int, tgt: int, beam: int = 1, temperature: float = 0.0
) -> Ragged:
    """Translate one batch with dropout off. Each sentence's length limit depends on it alone."""
    was_training = model.training
    model.eval()
    limits = torch.from_numpy(np.minimum(2 * sources.lengths + 8, POSITIONS - 1)).to(model.device)
    decoder = model.start(Packed.of(sources.appended(END), src, model.device), tgt)
    output = beam_search(decoder, limits, beam) if beam > 1 else greedy_search(decoder, limits, temperature)
    model.train(was_training)
    torch.clear_autocast_cache()  # weights cast without a gradient must not serve the training step
    return output
