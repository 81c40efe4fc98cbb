"""Greedy, sampled and beam search. Finished sentences leave the batch, and no output is empty."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from unmt.data.ragged import Ragged
from unmt.data.subwords import END, START
from unmt.guards.speller import Speller
from unmt.models import cuda

CHECKED = 12  # of a hypothesis's best continuations, for their spelling
MISSPELT = 1000.0  # nats; finite, so that a search with no right way to go on still ends
UNWATCHED = {"cpu": 1, "cuda": 8}  # greedy steps between two looks at which sentences have ended
GROUP = 16  # pieces; see `_best`


class Decoder(Protocol):
    pieces: Tensor  # [V] the piece that each column of the scores stands for
    # Whether `step` has fixed shapes and works in place, so that it can be replayed. `select` is then not called.
    static: bool

    def step(self, tokens: Tensor) -> Tensor:
        """Scores [hypotheses, V] for the piece after `tokens`. A sentence's hypotheses are consecutive."""

    def select(self, hypotheses: Tensor, sentences: Tensor | None = None) -> None:
        """Go on with these hypotheses and, if given, only these sentences."""


class _Greedy:
    """A batch under way. `advance` reads nothing back from the device."""

    def __init__(self, decoder: Decoder, limits: Tensor, temperature: float, draws: Tensor | None) -> None:
        self.decoder, self.limits, self.temperature, self.draws = decoder, limits, temperature, draws
        self.end = int(torch.searchsorted(decoder.pieces, END))
        self.output = limits.new_full((len(limits), int(limits.max()) + 1), END)
        self.sentences = torch.arange(len(limits), device=limits.device)
        self.tokens = torch.full_like(limits, START)
        self.running = torch.ones_like(limits, dtype=torch.bool)
        self.length = limits.new_zeros(1)

    def advance(self) -> None:
        scores = self.decoder.step(self.tokens)
        scores[:, self.end].masked_fill_(self.length == 0, -torch.inf)
        if self.draws is None:
            columns = _best(scores, 1)[1]
        else:
            totals = (scores / self.temperature).softmax(1).cumsum_(1)
            drawn = self.draws[self.sentences, self.length][:, None]
            columns = torch.searchsorted(totals, (1 - drawn) * totals[:, -1:]).clamp_(max=scores.size(1) - 1)
        self.tokens.copy_(self.decoder.pieces[columns[:, 0]].masked_fill_(~self.running, END))
        self.output[self.sentences, self.length] = self.tokens
        self.length += 1
        self.running &= (self.tokens != END) & (self.length < self.limits)

    def goes_on(self) -> bool:
        """Whether any sentence is unfinished. The others are dropped, unless shapes are fixed."""
        count = int(self.running.sum())
        count += -count % 8  # few shapes, for the matrix kernels' sake
        if 0 < count < len(self.running) and not self.decoder.static:
            left = _survivors(self.running, count)
            self.decoder.select(left, left)
            self.sentences, self.tokens = self.sentences[left], self.tokens[left]
            self.running, self.limits = self.running[left], self.limits[left]
        return count > 0


def greedy_search(
    decoder: Decoder, limits: Tensor, temperature: float = 1.0, draws: Tensor | None = None
) -> Ragged:
    """The best next piece each time, up to `limits` [B] pieces. Uniform `draws` [B, L] sample them instead."""
    batch = _Greedy(decoder, limits, temperature, draws)
    advance = cuda.record(batch.advance) if decoder.static else batch.advance
    for length in range(1 if decoder.static else 0, batch.output.size(1) - 1):
        if length % UNWATCHED[limits.device.type] == 0 and not batch.goes_on():
            break
        advance()
    return _until_end(batch.output)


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
        everything = decoder.step(history[:, -1]).log_softmax(1)
        scores, columns = _best(everything, max(beam + 1, CHECKED if speller else 0))
        endings = everything[:, end]
        if speller:
            owners = sentences.repeat_interleave(totals.size(1))
            _check_spelling(scores, columns, everything, speller, decoder.pieces, history, owners)
            endings = torch.where(columns == end, scores, endings[:, None] - MISSPELT).amax(1)
        endings = endings.view_as(totals) + totals
        scores = (
            scores.masked_fill_(columns == end, -torch.inf).unflatten(0, totals.shape) + totals[..., None]
        )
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

        if not (unfinished := int((ended < beam).sum())):
            break
        left = _survivors(ended < beam, unfinished)
        parents = (first_rows[:, None] + choices // scores.size(2))[left].flatten()
        tokens = decoder.pieces[columns[parents, choices[left].flatten() % scores.size(2)]]
        history = torch.cat([history[parents], tokens[:, None]], dim=1)
        decoder.select(parents, left if len(left) < len(sentences) else None)
        sentences, ended, totals, limits = sentences[left], ended[left], totals[left], limits[left]
    return _until_end(output.flatten(0, 1))


def _best(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Each row's k best scores, and their columns.

    A CPU finds maxima with vector instructions but not their places, so only the k best groups are searched.
    """
    groups, rest = divmod(scores.size(1), GROUP)
    if scores.is_cuda or groups < 4 * k:
        return scores.max(1, keepdim=True) if k == 1 else scores.topk(min(k, scores.size(1)))
    chosen = scores[:, rest:].unflatten(1, (GROUP, groups)).amax(1).topk(k, sorted=False).indices
    members = chosen[..., None] + (rest + groups * torch.arange(GROUP))
    columns = torch.cat([torch.arange(rest).expand(len(scores), -1), members.flatten(1)], dim=1)
    values, places = scores.gather(1, columns).topk(k)
    return values, columns.gather(1, places)


def _survivors(running: Tensor, count: int) -> Tensor:
    """`count` rows with all that are running among them, as many as can be in their old places."""
    left = torch.arange(count, device=running.device)
    late = count + running[count:].nonzero()[:, 0]
    left[(~running[:count]).nonzero()[: len(late), 0]] = late
    return left


def _check_spelling(
    scores: Tensor,
    columns: Tensor,
    everything: Tensor,
    speller: Speller,
    pieces: Tensor,
    history: Tensor,
    sentences: Tensor,
) -> None:
    """Penalise the misspelt among the best pieces. Where that is all of them, take the best well-spelt ones instead."""
    written, owners = history.cpu().numpy(), sentences.cpu().numpy()
    allowed = speller.allows(written, owners, pieces[columns].cpu().numpy())
    scores -= MISSPELT * torch.from_numpy(~allowed).to(scores)
    if len(stuck := np.flatnonzero(~allowed.any(1))):
        allowed = speller.allows(written[stuck], owners[stuck], pieces.cpu().numpy()[None])
        penalised = everything[stuck] - MISSPELT * torch.from_numpy(~allowed).to(scores)
        scores[stuck], columns[stuck] = _best(penalised, scores.size(1))


def _until_end(output: Tensor) -> Ragged:
    rows = output.cpu().numpy()
    return Ragged.from_rows(row[:length] for row, length in zip(rows, (rows == END).argmax(1), strict=True))
