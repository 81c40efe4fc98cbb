"""A back-off language model as a finite automaton, and the query that decoders call from Numba.

A state is the longest suffix of the history that can still change a score: an n-gram that is the context of
a longer one or has a back-off weight (the minimal right state of Heafield 2011). State 0 is the empty
context. Histories with the same state score every continuation alike, so hypotheses may recombine on it.

The arcs of the other states lie in an ordered hash table (Amble and Knuth 1974). Its keys are hashes, which
here never collide, kept in ascending order, so a miss ends as early as a hit. A slot is 16 bytes and holds
the whole answer, so that a look-up seldom reads more than one cache line.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

ARC = np.dtype([("weight", np.float32), ("next", np.int32)], align=True)
SLOT = np.dtype([("key", np.uint64), ("weight", np.float32), ("next", np.int32)], align=True)

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it permutes the 64-bit integers
EMPTY = np.uint64(2**64 - 1)  # no arc has this key: its word id would be above 1.7 billion
HALF = np.uint64(32)


class Automaton(NamedTuple):
    """Weights are natural logarithms."""

    unigrams: NDArray[np.void]  # [words] of ARC: the arcs of state 0
    slots: NDArray[np.void]  # of SLOT: the arcs of the other states; the last slot is empty
    backoffs: NDArray[np.void]  # [states] of ARC: where to go, and at what cost, when a state lacks the word
    buckets: int  # the number of slots at which a search can start
    start: int  # the state at the start of a sentence
    end: int  # the word id of the end of a sentence


@njit(cache=True, nogil=True)
def query(lm: Automaton, state: int, word: int) -> tuple[float, int]:
    """The natural log probability of a word in a state, and the state after it."""
    penalty = 0.0
    while state != 0:
        key = (np.uint64(state) << HALF | np.uint64(word)) * MULTIPLIER
        i = (key >> HALF) * np.uint64(lm.buckets) >> HALF
        while lm.slots[i]["key"] < key:
            i += np.uint64(1)
        slot = lm.slots[i]
        if slot["key"] == key:
            return penalty + slot["weight"], slot["next"]
        backoff = lm.backoffs[np.uint64(state)]
        penalty += backoff["weight"]
        state = backoff["next"]
    arc = lm.unigrams[np.uint64(word)]
    return penalty + arc["weight"], arc["next"]


@njit(cache=True, nogil=True)
def score_rows(lm: Automaton, words: NDArray, offsets: NDArray, bounded: bool, scores: NDArray) -> None:
    for row in range(len(scores)):
        state = lm.start if bounded else 0
        total = 0.0
        for i in range(offsets[row], offsets[row + 1]):
            weight, state = query(lm, state, np.int64(words[i]))  # type: ignore[arg-type]
            total += weight
        scores[row] = total + query(lm, state, lm.end)[0] if bounded else total
