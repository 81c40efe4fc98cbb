"""Corruptions that a model learns to undo: word noise for translation, masking for pretraining."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.data.subwords import MASK, SPECIALS


@dataclass(frozen=True)
class WordNoise:
    """Shuffle, drop and blank whole words (Lample et al. 2018). No sentence is left empty."""

    shuffle: int  # a word moves fewer places than this
    drop: float
    blank: float

    def __call__(
        self, sentences: Ragged, starts_word: NDArray[np.bool_], seeds: NDArray[np.uint64]
    ) -> Ragged:
        """A sentence's noise depends on its own seed alone, not on the batch or the rank it is in."""
        rows = sentences.row_ids()
        first = starts_word[sentences.values] | (sentences.positions() == 0)
        word = np.cumsum(first) - 1  # for each piece, its word's number in the batch
        word_rows = rows[first]
        starts = sentences.positions()[first].astype(np.uint64)
        place, drop, blank = (uniform(seeds[word_rows], 3 * starts + draw) for draw in range(3))

        dropped = drop < self.drop
        survivors = np.bincount(word_rows[~dropped], minlength=len(sentences))
        dropped &= survivors[word_rows] > 0
        blanked = (blank < self.blank)[word]

        order = np.lexsort((word + self.shuffle * place[word], rows))
        values = np.where(blanked, MASK, sentences.values).astype(np.int32)
        kept = ~dropped[word] & (first | ~blanked)  # a blanked word leaves one mask
        return Ragged(values[order], sentences.offsets).keep(kept[order])


def uniform(seeds: NDArray[np.uint64], counters: NDArray[np.uint64]) -> NDArray[np.float64]:
    """SplitMix64 at each (seed, counter), in [0, 1): many generators at once, which NumPy does not offer."""
    x = seeds + counters * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return (x >> 11) / 2.0**53


def mask_tokens(
    tokens: NDArray[np.int32], rate: float, vocabulary_size: int, rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """BERT's masking: of the chosen tokens 80% are masked, 10% replaced and 10% kept. Returns both."""
    ordinary = np.flatnonzero(tokens >= len(SPECIALS))
    picks = rng.choice(ordinary, int(np.ceil(rate * len(ordinary))), replace=False)
    fate = rng.random(len(picks))
    replacements = rng.integers(len(SPECIALS), vocabulary_size, len(picks))
    corrupted, chosen = tokens.copy(), np.zeros(len(tokens), bool)
    corrupted[picks] = np.select([fate < 0.8, fate < 0.9], [MASK, replacements], tokens[picks])
    chosen[picks] = True
    return corrupted, chosen
