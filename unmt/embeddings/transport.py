"""From similar stems to a joint distribution over translations, by soft optimal transport.

Similarity alone lets every word crowd onto the same few targets, and cannot tell rare from usual synonyms.
Sinkhorn's scaling shares out each stem's frequency instead. What a very frequent stem cannot place, as with
articles that the other language lacks, is translated by nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_STRICTNESS = 0.8  # at 1 the marginals would equal the frequencies, which two corpora never quite share
_ROUNDS = 15
_OMISSIBLE = 30  # how many of the most frequent stems may go untranslated
_OMISSION = -2.5  # the logit of that, where a pair that is only as alike as its neighbours has 0
_NGRAM_BONUS = 0.5

Floats = NDArray[np.float64]


class Joint(NamedTuple):
    pairs: NDArray[np.int64]  # [2, pairs]
    scores: Floats  # log-frequency of each pair
    omissions: list[Floats]  # per language and stem, the log-frequency of going untranslated


def log_totals(scores: NDArray, groups: NDArray, size: int) -> Floats:
    """The log of the sum of exp(scores) in each group."""
    with np.errstate(divide="ignore"):
        return np.log(np.bincount(groups, np.exp(scores, dtype=np.float64), size))


def balance(
    pairs: NDArray[np.int64], logits: Floats, frequencies: list[Floats], is_word: list[NDArray[np.bool_]]
) -> Joint:
    """`frequencies` are logarithms. N-grams overlap the words, so they do not compete for their frequency."""
    scores = logits + (frequencies[0][pairs[0]] + frequencies[1][pairs[1]]) / 2
    words = is_word[0][pairs[0]] & is_word[1][pairs[1]]
    word_pairs, word_scores = pairs[:, words], scores[words]
    omissions = [np.where(np.arange(len(f)) < _OMISSIBLE, f + _OMISSION, -np.inf) for f in frequencies]
    scales = [np.zeros(len(f)) for f in frequencies]
    for side in (0, 1) * _ROUNDS:
        received = word_scores + scales[1 - side][word_pairs[1 - side]]
        totals = np.logaddexp(log_totals(received, word_pairs[side], len(scales[side])), omissions[side])
        scales[side] = np.where(np.isfinite(totals), _STRICTNESS * (frequencies[side] - totals), 0)
    scores += scales[0][pairs[0]] + scales[1][pairs[1]] + _NGRAM_BONUS * ~words
    for side in (0, 1):  # an n-gram is translated no more often than it occurs
        excess = np.maximum(log_totals(scores, pairs[side], len(scales[side])) - frequencies[side], 0)
        scores -= (excess * ~is_word[side])[pairs[side]]
    omissions = [np.where(is_word[side], omissions[side] + scales[side], -np.inf) for side in (0, 1)]
    return Joint(pairs, scores, omissions)
