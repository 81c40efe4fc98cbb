"""Mining: sentences of two texts that are each other's best by the ratio margin (Artetxe and Schwenk 2019).

The margin is a pair's similarity over the mean similarity of its sentences to their nearest neighbours. To the
encoder's cosine we add what it blurs: shared names and numbers, and length. The paper tunes the threshold on
labelled pairs. We mine a second time without the pairs of the first, which gives wrong pairs as decoys, and set
the threshold by how many of those would pass.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.numbering import Numbering
from unmt.data.ragged import Ragged
from unmt.data.words import lower
from unmt.embeddings.retrieval import Matrix, faiss_search
from unmt.embeddings.spelling import fold
from unmt.embeddings.transport import Floats
from unmt.encoders.candidates import NEAREST, Candidates
from unmt.errors import UserError

NEIGHBOURS = 4
EXACT_UP_TO = 50_000  # sentences; more are searched approximately
_DECOY_COST = 1.25  # in pairs; above 1, so that a stretch of wrong pairs alone is a loss
_DECOY_SHARE = 0.2  # the most decoys that may pass the threshold, for each pair that does
_DECOY_STRETCH = 1.4  # where nothing is parallel, margins exceed 1 by so much more than the decoys' do
_GRAM = 4  # letters
_SPELLING = 0.4  # cosine gained by sharing all letter n-grams
_COPY = 0.85  # sentences that share this much are copies, not translations
_BLOCK = 50_000  # pairs whose n-grams are compared at a time

Texts = Sequence[Sequence[str]]  # each language's sentences


class Mined(NamedTuple):
    pairs: NDArray[np.int64]  # [2, pairs]: sentence numbers, the best pair first; no sentence is in two
    scores: Floats
    threshold: float


def mine(vectors: Sequence[Matrix], texts: Texts, threshold: float | None = None, fewest: int = 0) -> Mined:
    """The pairs that reach the threshold, or the `fewest` best if those are more."""
    if (size := min(map(len, texts))) < NEAREST:
        raise UserError(f"mining needs {NEAREST} distinct sentences in each language, and one has {size}")
    found = Candidates.find(vectors[0], vectors[1], partial(faiss_search, exact_up_to=EXACT_UP_TO))
    alike = _shared_spelling(texts, found.pairs)
    similarities = (found.similarities + _SPELLING * alike) * _length_agreement(texts, found)
    candidates = Candidates(found.pairs, similarities.astype(np.float32)).keep(alike < _COPY)
    chosen, scores = best_by_margin(candidates)
    if threshold is None:
        threshold = choose_threshold(scores, best_by_margin(candidates.keep(~chosen))[1])
    order = np.argsort(-scores, kind="stable")[: max(fewest, int(np.sum(scores >= threshold)))]
    return Mined(candidates.pairs[:, chosen][:, order], scores[order], threshold)


def best_by_margin(candidates: Candidates) -> tuple[NDArray[np.bool_], Floats]:
    """Which candidates are the best of both their sentences, and the margins of those."""
    margins = candidates.similarities / np.maximum(candidates.neighbourhoods(NEIGHBOURS), 1e-3)
    chosen = (candidates.ranks(margins, 0) == 0) & (candidates.ranks(margins, 1) == 0)
    return chosen, margins[chosen]


def choose_threshold(scores: Floats, decoys: Floats) -> float:
    """The score that the most pairs reach, less the decoys that do; above all scores if decoys always abound."""
    scores, decoys = np.sort(scores)[::-1], np.sort(1 + _DECOY_STRETCH * (decoys - 1))
    passing = len(decoys) - np.searchsorted(decoys, scores)
    pairs = np.arange(1, len(scores) + 1)
    gains = np.where(passing <= _DECOY_SHARE * pairs, pairs - _DECOY_COST * passing, 0)
    return float(scores[gains.argmax()] if gains.any() else scores.max(initial=1) + 1e-3)


def _shared_spelling(texts: Texts, pairs: NDArray[np.int64]) -> Floats:
    """The cosine between the sentences' letter n-grams, each weighted by how rare it is in both texts."""
    numbers = Numbering()

    def grams(sentence: str) -> list[int]:
        letters = f" {fold(lower(sentence))} ".ljust(_GRAM)
        return sorted({numbers[letters[i : i + _GRAM]] for i in range(len(letters) - _GRAM + 1)})

    sides = [Ragged.from_rows(map(grams, text)) for text in texts]
    shares = [np.bincount(side.values, minlength=len(numbers)) / (len(side) + 1) for side in sides]
    rarity = -np.log(np.maximum(*shares), dtype=np.float32)

    def unit(side: Ragged) -> csr_array:
        weights = rarity[side.values]
        weights /= np.repeat(np.sqrt(np.add.reduceat(weights**2, side.offsets[:-1])), side.lengths)
        return csr_array((weights, side.values, side.offsets), shape=(len(side), len(numbers)))

    a, b = map(unit, sides)
    blocks = np.array_split(pairs, pairs.shape[1] // _BLOCK + 1, axis=1)
    return np.concatenate([(a[rows] * b[columns]).sum(axis=1) for rows, columns in blocks])


def _length_agreement(texts: Texts, candidates: Candidates) -> Floats:
    """1 for a pair whose ratio of lengths is that of the most similar pairs, and less the further from it."""
    a, b = (np.log([len(sentence) for sentence in text]) for text in texts)
    ratios = a[candidates.pairs[0]] - b[candidates.pairs[1]]
    closest = np.argsort(-candidates.similarities)[: max(NEAREST, min(len(a), len(b)) // 20)]
    return np.exp(-((ratios - np.median(ratios[closest])) ** 2) / 2)
