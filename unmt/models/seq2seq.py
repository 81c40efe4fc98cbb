"""Translating piece ids, and the loss for learning to: the one path that training and inference share."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from unmt.data.noise import uniform
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.subwords import END, POSITIONS, START, length_limits
from unmt.guards.speller import Speller
from unmt.models.base import Seq2Seq
from unmt.models.cuda import any_shape_attention, upload
from unmt.models.packed import Packed
from unmt.models.search import Decoder, beam_search, greedy_search

FLOOR = -15.0  # of a piece's log-probability, also for one that the language may not use


def encode(model: Seq2Seq, sources: Ragged, src: int) -> tuple[Tensor, Packed]:
    """The encoder's states, and their layout."""
    source = Packed.of(sources.appended(END), src, model.device)
    return model.encode(source), source


def _encode_repeated(model: Seq2Seq, sources: Ragged, src: int) -> tuple[Tensor, Packed]:
    """As `encode`, but equal sources are read once."""
    _, firsts, numbers = np.unique(
        [str(row.tolist()) for row in sources], return_index=True, return_inverse=True
    )
    distinct = sources.take(firsts)
    memory, read = encode(model, distinct, src)
    places = (
        Ragged(np.arange(read.size, dtype=np.int32), offsets_of(distinct.lengths + 1)).take(numbers).values
    )
    source = Packed.of(sources.appended(END), src, model.device)
    return memory[upload(np.resize(places, len(source.tokens)), model.device)], source


def _predict(
    model: Seq2Seq, memory: Tensor, source: Packed, targets: Ragged, tgt: int
) -> tuple[Tensor, Tensor]:
    """The decoder's states [N, D] at each target piece and sentence end, and those pieces [N]."""
    target = Packed.of(targets.prepended(START), tgt, model.device)
    expected = upload(targets.appended(END).values.astype(np.int64), model.device)
    return model.decode(target, memory, source), expected


def decoder_loss(
    model: Seq2Seq, memory: Tensor, source: Packed, targets: Ragged, tgt: int, smoothing: float = 0.0
) -> Tensor:
    """Cross-entropy summed over the target pieces and each sentence's end."""
    return model.output_layer(tgt).loss(*_predict(model, memory, source, targets, tgt), smoothing)


@torch.no_grad()
def log_probabilities(
    model: Seq2Seq, sources: Ragged, src: int, targets: Ragged, tgt: int
) -> NDArray[np.float64]:
    """Of each target given its source."""
    states, expected = _predict(model, *_encode_repeated(model, sources, src), targets, tgt)
    layer = model.output_layer(tgt)
    columns = torch.searchsorted(layer.pieces, expected).clamp_(max=len(layer.pieces) - 1)
    blocks = zip(states.split(512), columns.split(512), strict=True)
    scores = -torch.cat(
        [F.cross_entropy(layer(block).float(), wanted, reduction="none") for block, wanted in blocks]
    )
    scores = scores.clamp_(min=FLOOR).masked_fill_(layer.pieces[columns] != expected, FLOOR)
    return np.bincount(targets.appended(END).row_ids(), scores.cpu().numpy()).astype(np.float64)


@contextmanager
def _decoding(
    model: Seq2Seq, sources: Ragged, src: int, tgt: int, beam: int, static: bool = False
) -> Iterator[tuple[Decoder, Tensor]]:
    """A decoder with dropout off, and each sentence's length limit, which depends on that sentence alone."""
    was_training = model.training
    model.eval()
    limits, source = length_limits(sources.lengths), Packed.of(sources.appended(END), src, model.device)
    with torch.no_grad(), any_shape_attention():
        yield model.start(source, tgt, beam * (int(limits.max()) + 1), static), upload(limits, model.device)
    model.train(was_training)
    torch.clear_autocast_cache()  # weights cast without a gradient must not serve the training step


def generate(
    model: Seq2Seq,
    sources: Ragged,
    src: int,
    tgt: int,
    beam: int,
    speller: Speller | None = None,
    keep: int = 1,
) -> Ragged:
    """Translate one batch, giving `keep` rows for each sentence."""
    with _decoding(model, sources, src, tgt, beam) as (decoder, limits):
        return beam_search(decoder, limits, beam, speller, keep)


def sample(
    model: Seq2Seq, sources: Ragged, src: int, tgt: int, temperature: float, seeds: NDArray[np.uint64]
) -> Ragged:
    """Back-translate one batch, greedily at temperature 0. A sentence's sample depends on its own seed alone."""
    with _decoding(model, sources, src, tgt, 1, static=model.device.type == "cuda") as (decoder, limits):
        if not temperature:
            return greedy_search(decoder, limits)
        draws = uniform(seeds[:, None], np.arange(POSITIONS, dtype=np.uint64))
        return greedy_search(decoder, limits, temperature, upload(draws.astype(np.float32), model.device))
