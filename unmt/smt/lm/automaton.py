"""From the trie of a back-off model to the automaton that answers queries, and back."""

from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unmt.smt.lm.lookup import ARC, EMPTY, HALF, MULTIPLIER, SLOT, Automaton
from unmt.smt.lm.ngrams import END, MARKERS, START, Level, pack, unpack
from unmt.threads import blocks, thread_map

BUCKETS_PER_ARC = 1.6
CHUNK = 1 << 16  # arcs handled at a time, which bounds the temporary arrays


def compile_levels(levels: list[Level]) -> Automaton:
    """Build the automaton, emptying the list as it goes so that the memory of each level is freed.

    The suffix of an n-gram may be missing. An n-gram whose log probability is NaN is there only as the
    context of longer ones, and gets the probability that backing off gives it.
    """
    size = len(levels[0])
    markers = size - len(MARKERS)
    states = _number_states(levels)
    backoffs = np.zeros(1 + sum(np.count_nonzero(numbers) for numbers in states), ARC)
    unigrams = np.empty(size, ARC)
    unigrams["weight"], unigrams["next"] = levels[0].log_probs, states[0]
    backoffs["weight"][states[0]] = levels[0].backoffs
    del levels[0]

    # States are numbered in trie order, so the arcs come out sorted by (state, word), ready to be searched.
    keys = np.empty(sum(map(len, levels)), np.int64)
    arcs = np.empty(len(keys), ARC)

    def add(level: Level, below: NDArray[np.int32], done: int, ends: tuple[int, int]) -> None:
        rows, new = slice(*ends), slice(done + ends[0], done + ends[1])
        sources, words, own = below[level.contexts[rows]], level.words[rows], states[0][rows]
        lower = _back_off(keys[:done], arcs, unigrams, backoffs, sources, words)
        keys[new] = pack(sources, words)
        arcs["weight"][new] = np.where(
            np.isnan(level.log_probs[rows]), lower["weight"], level.log_probs[rows]
        )
        arcs["next"][new] = np.where(own > 0, own, lower["next"])
        lower["weight"] = level.backoffs[rows]
        backoffs[own] = lower

    done = 0
    while levels:
        count = len(levels[0])
        list(thread_map(partial(add, levels.pop(0), states.pop(0), done), blocks(count, CHUNK)))
        done += count
    backoffs[0] = (0, 0)
    buckets = int(BUCKETS_PER_ARC * len(keys)) + 1
    slots = _hash_arcs(keys.view(np.uint64), arcs, buckets)
    return Automaton(
        unigrams, slots, backoffs, buckets, int(unigrams["next"][markers + START]), markers + END
    )


def _number_states(levels: list[Level]) -> list[NDArray[np.int32]]:
    """For each n-gram its state, or 0 if no score can depend on all of its words."""
    states, count = [], 0
    for level, above in pairwise(levels):
        matters = level.backoffs != 0
        matters[above.contexts] = True
        states.append((np.cumsum(matters, dtype=np.int32) + count) * matters)
        count += int(np.count_nonzero(matters))
    return [*states, np.zeros(len(levels[-1]), np.int32)]


def _back_off(
    keys: NDArray, arcs: NDArray, unigrams: NDArray, backoffs: NDArray, states: NDArray, words: NDArray
) -> NDArray:
    """What `query` would answer for each state and word if the state had no arc for the word."""
    answers = np.zeros(len(states), ARC)
    todo = np.arange(len(states))
    while len(todo):
        backoff = backoffs[states]
        answers["weight"][todo] += backoff["weight"]
        states = backoff["next"]
        found, hits = unigrams[words], states == 0
        if len(keys):
            wanted = pack(states, words)
            order = np.argsort(wanted)  # searching in order is several times faster
            rows = np.empty_like(order)
            rows[order] = np.searchsorted(keys, wanted[order]).clip(max=len(keys) - 1)
            found = np.where(hits, found, arcs[rows])
            hits |= keys[rows] == wanted
        answers["weight"][todo[hits]] += found["weight"][hits]
        answers["next"][todo[hits]] = found["next"][hits]
        todo, states, words = todo[~hits], states[~hits], words[~hits]
    return answers


def _hash_arcs(keys: NDArray[np.uint64], arcs: NDArray, buckets: int) -> NDArray:
    """Lay out the ordered hash table, overwriting `keys`: an arc goes in its bucket or just past it."""
    keys *= MULTIPLIER
    order = _order_of(keys)
    keys.sort()
    places = np.empty(len(keys), np.int32)
    shift = 0
    for first in range(0, len(keys), CHUNK):
        homes = ((keys[first : first + CHUNK] >> HALF) * np.uint64(buckets) >> HALF).astype(np.int64)
        ranks = np.arange(first, first + len(homes))
        shifts = np.maximum.accumulate(np.maximum(homes - ranks, shift))
        places[first : first + CHUNK], shift = ranks + shifts, shifts[-1]
    slots = np.zeros(max(buckets, len(keys) + shift) + 1, SLOT)
    slots["key"] = EMPTY

    def fill(ends: tuple[int, int]) -> None:
        rows = slice(*ends)
        slots["key"][places[rows]] = keys[rows]
        for field in ("weight", "next"):
            slots[field][places[rows]] = arcs[field][order[rows]]

    list(thread_map(fill, blocks(len(keys), CHUNK)))
    return slots


def _order_of(hashes: NDArray[np.uint64]) -> NDArray[np.int32]:
    """`np.argsort`, with a task for each value of the top four bits."""
    tops = (hashes >> np.uint64(60)).astype(np.uint8)

    def order(top: int) -> NDArray[np.int32]:
        rows = np.flatnonzero(tops == top)
        return rows.take(np.argsort(hashes.take(rows))).astype(np.int32)

    return np.concatenate(list(thread_map(order, range(16))))


def list_levels(lm: Automaton, order: int) -> list[Level]:
    """The trie that an automaton was built from."""
    slots = lm.slots[lm.slots["key"] != EMPTY]
    slots["key"] *= np.uint64(pow(int(MULTIPLIER), -1, 2**64))
    slots = slots[np.argsort(slots["key"])]
    sources, words = unpack(slots["key"])
    size = len(lm.unigrams)
    arcs, contexts, level_words = lm.unigrams, np.zeros(size, np.int32), np.arange(size, dtype=np.int32)
    levels, first_state = [], 1
    for _ in range(order):
        is_state = arcs["next"] >= first_state  # any other arc leads to the state of a shorter n-gram
        backoffs = np.where(is_state, lm.backoffs["weight"][arcs["next"]], np.float32(0))
        levels.append(Level(contexts, level_words, arcs["weight"], backoffs))
        owners = np.flatnonzero(is_state).astype(np.int32)
        rows = slice(*np.searchsorted(sources, [first_state, first_state + len(owners)]))
        arcs, contexts, level_words = slots[rows], owners[sources[rows] - first_state], words[rows]
        first_state += len(owners)
    return levels
