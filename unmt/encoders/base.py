"""Sentence and word vectors as means of an encoder's subword states, for any layers from one pass.

Layer 0 is the embeddings. Special tokens are never part of a mean. A sentence that is too long for the model
is read in equal windows, so all of its pieces count.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, hstack
from torch import Tensor, nn
from tqdm import tqdm

from unmt.data.batching import batches_by_length
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import lower, tokenize
from unmt.errors import UserError
from unmt.hardware import Hardware

BLOCK = 10_000  # sentences that are tokenised and sorted by length together
BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}  # with padding

Floats = NDArray[np.float32]


class Pieces(NamedTuple):
    text: str  # the sentence as the model sees it
    ids: Sequence[int]  # without special tokens
    spans: Sequence[tuple[int, int]]  # each piece's characters in `text`


class Vectors(NamedTuple):
    sentences: Floats  # [layers, sentences, D]; zeros for a blank line
    words: Floats  # [layers, words, D], each the mean over its occurrences; zeros if there is none
    occurrences: NDArray[np.int64]  # [words]


class Encoder(ABC):
    depth: int  # the layers are 0 to depth
    width: int
    longest: int  # pieces in one window, without special tokens

    def __init__(self, model: nn.Module, hardware: Hardware) -> None:
        self.device = torch.device(hardware.device())
        self.bfloat16 = hardware.precision == "bf16-mixed"
        for module in model.modules():
            if self.bfloat16 and isinstance(module, nn.Linear):
                module.bfloat16()  # once, not for every batch; sums and norms stay in float32
        model.to(self.device)

    @abstractmethod
    def split(self, sentences: Sequence[str], language: str) -> list[Pieces]: ...

    @abstractmethod
    def states(self, windows: Ragged, language: str) -> Iterator[Tensor]:
        """Layer after layer, [pieces, D] for the pieces end to end. A layer runs when it is asked for."""

    def sentence_vectors(self, sentences: Sequence[str], language: str, layer: int) -> Floats:
        """[sentences, D]"""
        return self.embed(sentences, language, [layer]).sentences[0]

    def embed(
        self,
        sentences: Sequence[str],
        language: str,
        layers: Sequence[int] | None = None,
        words: Sequence[str] = (),
        out: Floats | None = None,
    ) -> Vectors:
        """Vectors of sentences and, in their context, of `words`: distinct tokens as `lower_tokens` gives them.

        All layers unless some are named. `out`, such as a memory map, receives the sentence vectors.
        """
        layers = range(self.depth + 1) if layers is None else layers
        if wrong := [layer for layer in layers if not 0 <= layer <= self.depth]:
            raise UserError(f"the encoder has no layer {wrong[0]}; its layers are 0 to {self.depth}")
        vectors = Vectors(
            np.empty((len(layers), len(sentences), self.width), np.float32) if out is None else out,
            np.zeros((len(layers), len(words), self.width), np.float32),
            np.zeros(len(words), np.int64),
        )
        numbers = {word: number for number, word in enumerate(words)}
        with tqdm(None, f"encode {language}", len(sentences), leave=False, disable=None, delay=1) as bar:
            for start in range(0, len(sentences), BLOCK):
                block = self.split(sentences[start : start + BLOCK], language)
                pieces = Ragged.from_rows(sentence.ids for sentence in block)
                in_words, occurrences = _word_shares(block, numbers)
                shares = hstack([_sentence_shares(pieces), in_words], format="csr", dtype=np.float32)
                vectors.occurrences[:] += occurrences
                means = vectors.sentences[:, start : start + BLOCK]
                means[:] = 0
                for columns, sums in self._pool(pieces, shares, language, layers):
                    cut = np.searchsorted(columns, len(block))
                    means[:, columns[:cut]] += sums[:, :cut]
                    vectors.words[:, columns[cut:] - len(block)] += sums[:, cut:]
                    bar.update(min(int(cut), bar.total - bar.n))
        vectors.words[:] /= np.maximum(vectors.occurrences, 1)[:, None]
        return vectors

    def _pool(
        self, pieces: Ragged, shares: csr_array, language: str, layers: Sequence[int]
    ) -> Iterator[tuple[NDArray[np.int64], Floats]]:
        """For each batch, the columns of `shares` [pieces, targets] that it adds to, and [layers, those, D]."""
        places = _windows(pieces, self.longest)
        for rows in batches_by_length(places.lengths + 2, BATCH_TOKENS[self.device.type]):
            batch = places.take(rows)
            bags = shares[batch.values].tocsc()
            columns = np.flatnonzero(np.diff(bags.indptr))
            members, starts, weights = (
                torch.from_numpy(array).to(self.device)
                for array in (bags.indices, bags.indptr[columns], bags.data)
            )
            with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, self.bfloat16):
                states = self.states(Ragged(pieces.values[batch.values], batch.offsets), language)
                sums = {
                    layer: F.embedding_bag(
                        members, state.float(), starts, mode="sum", per_sample_weights=weights
                    )
                    for layer, state in zip(range(max(layers) + 1), states, strict=False)
                    if layer in layers
                }
            yield columns, torch.stack([sums[layer] for layer in layers]).cpu().numpy()


def _windows(pieces: Ragged, longest: int) -> Ragged:
    """The places in `pieces.values` of each window. A blank line has none."""
    counts = -(-pieces.lengths // longest)
    rows = np.repeat(np.arange(len(pieces)), counts)
    numbers = np.arange(len(rows)) - offsets_of(counts)[rows]
    starts = pieces.offsets[rows] + numbers * pieces.lengths[rows] // counts[rows]
    return Ragged(np.arange(len(pieces.values), dtype=np.int32), np.append(starts, len(pieces.values)))


def _sentence_shares(pieces: Ragged) -> coo_array:
    """[pieces, sentences] each piece's weight in its sentence's mean."""
    rows = pieces.row_ids()
    return coo_array((1 / pieces.lengths[rows], (np.arange(len(rows)), rows)), (len(rows), len(pieces)))


def _word_shares(block: Sequence[Pieces], numbers: Mapping[str, int]) -> tuple[coo_array, NDArray[np.int64]]:
    """[pieces, words] each piece's weight in the occurrence of a word that it overlaps, and the words' counts."""
    offsets = offsets_of([len(sentence.ids) for sentence in block])
    found = (
        _occurrences(sentence, offset, numbers) for sentence, offset in zip(block, offsets, strict=False)
    )
    words, firsts, lengths = (
        np.array([*chain.from_iterable(found)] if numbers else [], np.int64).reshape(-1, 3).T
    )
    each = np.repeat(np.arange(len(words)), lengths)
    places = firsts[each] + np.arange(len(each)) - offsets_of(lengths)[each]
    shares = coo_array((1 / lengths[each], (places, words[each])), (offsets[-1], len(numbers)))
    return shares, np.bincount(words, minlength=len(numbers))


def _occurrences(sentence: Pieces, offset: int, numbers: Mapping[str, int]) -> Iterator[tuple[int, int, int]]:
    """Each wanted word's number, its first piece counted from `offset`, and how many pieces it has."""
    starts, ends = [span[0] for span in sentence.spans], [span[1] for span in sentence.spans]
    end = 0
    for token in tokenize(sentence.text):
        start = sentence.text.index(token, end)
        end = start + len(token)
        if (number := numbers.get(lower(token))) is not None:
            first, last = bisect_right(ends, start), bisect_left(starts, end)
            if last > first:  # a tokenizer may drop a character
                yield number, offset + first, last - first
