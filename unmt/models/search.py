"""Greedy, sampled and beam search. Finished sentences leave the batch, and no output is empty."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.data.speller import Speller
from unmt.data.subwords import END, START

CHECKED = 12  # of a hypothesis's best continuations, for their spelling
MISSPELT = 1000.0  # nats; finite, so that a search with no right way to go on still ends


class Decoder(Protocol):
    pieces: Tensor  # [V] the piece that each column of the scores stands for

    def step(self, tokens: Tensor) -> Tensor:
        """Scores [hypotheses, V] for the piece after `tokens`. A sentence's hypotheses are consecutive."""

    def select(self, hypotheses: Tensor, sentences: Tensor | None = None) -> None:
        """Go on with these hypotheses and, if given, only these sentences."""


def greedy_search(
    decoder: Decoder, limits: Tensor, temperature: float = 1.0, draws: Tensor | None = None
) -> Ragged:
    """The best next piece each time, up to `limits` [B] pieces. Uniform `draws` [B, L] sample them instead."""
    end = int(torch.searchsorted(decoder.pieces, END))
    output = limits.new_full((len(limits), int(limits.max()) + 1), END)
    sentences = torch.arange(len(limits), device=limits.device)
    tokens = torch.full_like(limits, START)
    running = torch.ones_like(limits, dtype=torch.bool)
    for length in range(output.size(1) - 1):
        scores = decoder.step(tokens)
        if length == 0:
            scores[:, end] = -torch.inf
        if draws is not None:
            totals = (scores / temperature).softmax(1).cumsum_(1)
            columns = torch.searchsorted(totals, (1 - draws[sentences, length, None]) * totals[:, -1:])[:, 0]
        else:
            columns = scores.max(1).indices
        tokens = decoder.pieces[columns].masked_fill_(~running, END)
        output[sentences, length] = tokens
        running &= (tokens != END) & (length + 1 < limits)
        count = int(running.sum())
        if count == 0:
            break
        count += -count % 8  # few shapes, for the matrix kernels' sake
        if count <= 0.75 * len(running):  # dropping rows copies the cache, so wait until it pays
            left = running.argsort(descending=True, stable=True)[:count]
            decoder.select(left, left)
            sentences, tokens, running, limits = sentences[left], tokens[left], running[left], limits[left]
    return _until_end(output)


def beam_search(
    decoder: Decoder, limits: Tensor, beam: int, speller: Speller | None = None, keep: int = 1
) -> Ragged:
    """Each sentence's `keep` outputs with the best mean log-probability; empty rows where fewer were found.

    A sentence is done once `beam` hypotheses have ended.
    """
    end = int(torch.searchsorted(decoder.pieces, END))
    count, device = len(limits), limits.device
    output = limits.new_full((count, keep, int(limits.max()) + 1), END)
    best = torch.full((count, keep), -torch.inf, device=device)
    sentences, ended = torch.arange(count, device=device), torch.zeros_like(limits)
    history = limits.new_full((count, 1), START)  # [hypotheses, length + 1]
    totals = torch.zeros(count, 1, device=device)  # [sentences, hypotheses each]
    for length in range(output.size(2)):
        scores = decoder.step(history[:, -1]).log_softmax(1)
        if speller:
            _check_spelling(
                scores, speller, decoder.pieces, history, sentences.repeat_interleave(totals.size(1))
            )
        scores = scores.unflatten(0, totals.shape) + totals[..., None]
        endings = scores[..., end].clone()
        scores[..., end] = -torch.inf
        first_rows = torch.arange(len(totals), device=device) * totals.size(1)
        totals, choices = scores.flatten(1).topk(min(beam, scores[0].numel()))

        if length > 0:  # an ending counts if it is among the `beam` best continuations
            at_limit = length >= limits
            cutoff = torch.cat([totals, endings], dim=1).topk(totals.size(1)).values[:, -1:]
            ending = (endings >= cutoff) | at_limit[:, None]
            means = (endings / (length + 1)).masked_fill_(~ending, -torch.inf)
            ranked, order = torch.cat([best[sentences], means], dim=1).sort(descending=True, stable=True)
            rows = torch.cat([output[sentences, :, :length], history[:, 1:].unflatten(0, means.shape)], dim=1)
            best[sentences] = ranked[:, :keep]
            output[sentences, :, :length] = rows.take_along_dim(order[:, :keep, None], dim=1)
            ended = (ended + ending.sum(1)).masked_fill_(at_limit, beam)

        left = (ended < beam).nonzero()[:, 0]
        if len(left) == 0:
            break
        parents = (first_rows[:, None] + choices // scores.size(2))[left].flatten()
        tokens = decoder.pieces[choices[left].flatten() % scores.size(2)]
        history = torch.cat([history[parents], tokens[:, None]], dim=1)
        decoder.select(parents, left if len(left) < len(sentences) else None)
        sentences, ended, totals, limits = sentences[left], ended[left], totals[left], limits[left]
    return _until_end(output.flatten(0, 1))


def _check_spelling(
    scores: Tensor, speller: Speller, pieces: Tensor, history: Tensor, sentences: Tensor
) -> None:
    """Penalise all but the well-spelt among the best pieces or, where there is none, among all pieces."""
    written, owners = history.cpu().numpy(), sentences.cpu().numpy()
    best, columns = scores.topk(min(CHECKED, len(pieces)))
    allowed = speller.allows(written, owners, pieces[columns].cpu().numpy())
    scores.sub_(MISSPELT).scatter_(1, columns, best - MISSPELT * torch.from_numpy(~allowed).to(best))
    if len(stuck := np.flatnonzero(~allowed.any(1))):
        allowed = speller.allows(written[stuck], owners[stuck], pieces.cpu().numpy()[None])
        scores[stuck] += MISSPELT * torch.from_numpy(allowed).to(scores)


def _until_end(output: Tensor) -> Ragged:
    rows = output.cpu().numpy()
    return Ragged.from_rows(row[:length] for row, length in zip(rows, (rows == END).argmax(1), strict=True))
