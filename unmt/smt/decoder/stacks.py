"""Stack search with recombination and future costs (Koehn 2004), under Moses' distortion limit.

Stack k holds the best hypotheses that cover k source words. It is filled in one go from the stacks below it
and kept sorted, so the score that a newcomer has to beat is always known. We depart from Moses in the two
ways of Moore and Quirk (2007): the future cost includes the jumps still to be made, and an extension is
dropped before the language model is asked if even a good answer would not get it into the stack.

Coverage is the first gap and a bit for each word from there on, so a sentence may have any length.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.smt.decoder.options import FINAL, TOWARDS_NEXT, Options
from unmt.smt.lm import Automaton, query
from unmt.smt.phrase_table import DISCONTINUOUS, MONOTONE, SWAP

# Without reference counting, which arrays owned by Python do not need, a call costs no atomic operations.
kernel = njit(cache=True, nogil=True, _nrt=False)  # type: ignore[call-overload]

ROOT = 0
SEED = 0x6A09E667F3BCC908  # where a hash starts: any number that is far from the values hashed
NODE = np.dtype([("covered", "i8"), ("gap", "i8"), ("state", "i8"), ("arcs", "i8")])
# One way into a node: `score` is that of the best path through it, and it translates words start:stop.
ARC = np.dtype(
    [("score", "f8"), ("previous", "i4"), ("option", "i4"), ("start", "i4"), ("stop", "i4")], align=True
)
ENTRY = np.dtype([("score", "f8"), ("key", "i8"), ("node", "i8")], align=True)  # with the future cost


class Rules(NamedTuple):
    lm_weight: float
    distortion_weight: float
    distortion_limit: int
    lexicalised: bool
    margin: float  # how far behind the best of its stack a hypothesis may fall
    optimism: float  # how much context is expected to add to an option's estimate, at most


class Lattice(NamedTuple):
    """Room for the search of one sentence at a time. Stack k owns the nodes k * beam to (k + 1) * beam."""

    stacks: NDArray[np.void]  # [words + 1, beam] of ENTRY, best first
    sizes: NDArray[np.int64]  # [words + 1]
    nodes: NDArray[np.void]  # of NODE
    arcs: NDArray[np.void]  # [nodes, most arcs kept] of ARC, best first
    futures: NDArray[np.float64]  # [words + 1, limit + 1]: the estimate for k words from word i on
    remainders: NDArray[np.float64]  # [words + 1]: the estimate for all words from word i on

    @classmethod
    def allocate(cls, words: int, beam: int, arcs: int, distortion_limit: int) -> "Lattice":
        return cls(
            np.empty((words + 1, beam), ENTRY),
            np.empty(words + 1, np.int64),
            np.empty((words + 1) * beam, NODE),
            np.empty(((words + 1) * beam, arcs), ARC),
            np.zeros((words + 1, distortion_limit + 1)),
            np.empty(words + 1),
        )


@kernel
def search_sentences(
    options: Options, lm: Automaton, rules: Rules, lattice: Lattice, offsets: NDArray, steps: NDArray
) -> None:
    """Search the sentences that `offsets` delimit among the tokens. The last one's lattice stays.

    The arcs of a sentence's best path go to the end of its stretch of `steps`, which is [tokens] of ARC.
    """
    for sentence in range(len(offsets) - 1):
        first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        _estimate_futures(options, lattice, first, length)
        root, arc, entry = lattice.nodes[ROOT], lattice.arcs[ROOT, 0], lattice.stacks[0, 0]
        root["covered"], root["gap"], root["state"] = 0, 0, lm.start
        arc["score"], arc["start"], arc["stop"] = 0.0, -1, 0
        entry["score"], entry["node"] = lattice.remainders[0], ROOT
        lattice.sizes[0] = 1
        for count in range(1, length + 1):
            _fill_stack(options, lm, rules, lattice, first, length, count)
        node, at = lattice.stacks[length, 0]["node"], first + length
        while node != ROOT:
            at -= 1
            steps[at] = lattice.arcs[node, 0]
            node = steps[at]["previous"]


@kernel
def _estimate_futures(options: Options, lattice: Lattice, first: int, length: int) -> None:
    futures, remainders = lattice.futures, lattice.remainders
    remainders[length] = 0.0
    for start in range(length - 1, -1, -1):
        remainders[start] = -np.inf
        for total in range(1, futures.shape[1]):
            futures[start, total] = -np.inf
        for size in range(1, options.phrases.shape[1] + 1):
            phrase = options.phrases[first + start, size - 1]
            if phrase < 0:
                continue
            best = options.estimates[options.firsts[phrase]]
            remainders[start] = max(remainders[start], best + remainders[start + size])
            for total in range(size, futures.shape[1]):
                futures[start, total] = max(futures[start, total], best + futures[start + size, total - size])


@kernel
def _future(rules: Rules, lattice: Lattice, length: int, gap: int, covered: int, stop: int) -> float:
    """The estimate for the words left, with the jumps back to the first gap and over what is covered."""
    total, jumps = 0.0, abs(stop - gap) if gap < length else 0
    while covered:
        run = 0
        while not (covered >> run) & 1:
            run += 1
        total += lattice.futures[gap, run]
        end = run
        while (covered >> end) & 1:
            end += 1
        gap += end
        covered >>= end
        jumps += end - run if gap < length else 0
    return total + lattice.remainders[gap] - rules.distortion_weight * jumps


@kernel
def mix(key: int, value: int) -> int:
    """One step of a 64-bit hash. Collisions are rare enough that equal hashes are taken as equal things."""
    key = (key ^ value) * 0x2545F4914F6CDD1D
    return key ^ (key >> 32) & 0xFFFFFFFF


@kernel
def _fill_stack(
    options: Options, lm: Automaton, rules: Rules, lattice: Lattice, first: int, length: int, count: int
) -> None:
    """Extend the hypotheses below to cover `count` words, the best first, as they raise the bar soonest."""
    lattice.sizes[count], bar = 0, -np.inf
    for rank in range(lattice.stacks.shape[1]):
        hopeful = False
        for size in range(1, min(count, options.phrases.shape[1]) + 1):
            entry = lattice.stacks[count - size, rank]
            if rank >= lattice.sizes[count - size] or entry["score"] + rules.optimism < bar:
                continue
            hopeful = True
            node, stop = lattice.nodes[entry["node"]], lattice.arcs[entry["node"], 0]["stop"]
            # A phrase that leaves the gap open must end where a jump back to the gap is within the limit.
            reach = min(max(rules.distortion_limit - size, 0), length - size - node["gap"])
            for skip in range(reach + 1):
                start = node["gap"] + skip
                phrase = options.phrases[first + start, size - 1]
                free = not (node["covered"] >> skip) & ((1 << size) - 1)
                if phrase >= 0 and free and abs(start - stop) <= rules.distortion_limit:
                    bar = _extend(
                        options, lm, rules, lattice, length, count, entry["node"], start, size, phrase, bar
                    )
        if not hopeful:
            break
    while lattice.stacks[count, lattice.sizes[count] - 1]["score"] < bar:
        lattice.sizes[count] -= 1


@njit(inline="always")
def _extend(
    options: Options,
    lm: Automaton,
    rules: Rules,
    lattice: Lattice,
    length: int,
    count: int,
    previous: int,
    start: int,
    size: int,
    phrase: int,
    bar: float,
) -> float:
    """Try the options of one span after one hypothesis. Returns the score that it now takes to get in."""
    node, last, stop = lattice.nodes[previous], lattice.arcs[previous, 0], start + size
    gap, covered = node["gap"], node["covered"] | ((1 << size) - 1) << (start - node["gap"])
    while covered & 1:
        gap, covered = gap + 1, covered >> 1
    future = _future(rules, lattice, length, gap, covered, stop)
    base = last["score"] - rules.distortion_weight * abs(start - last["stop"])
    side = MONOTONE if start == last["stop"] else SWAP if stop == last["start"] else DISCONTINUOUS
    if previous != ROOT:
        base += options.regrets[last["option"], TOWARDS_NEXT + side]
    # Where the phrase starts matters to the future only if the next one could swap with it.
    swappable = rules.lexicalised and start > gap and not (covered >> (start - gap - 1)) & 1
    place = mix(mix(mix(SEED, covered), gap << 32 | stop), size if swappable else 0)

    stack, hope = lattice.stacks[count], base + future + rules.optimism
    for option in range(options.firsts[phrase], options.firsts[phrase + 1]):
        if hope + options.estimates[option] < bar:
            break
        regret = options.regrets[option, side]
        if hope + options.estimates[option] + regret < bar:
            continue
        state, log_prob = node["state"], 0.0
        for i in range(options.word_offsets[option], options.word_offsets[option + 1]):
            word_log_prob, state = query(lm, state, options.lm_words[i])
            log_prob += word_log_prob
        if count == length:
            log_prob += query(lm, state, lm.end)[0]
            regret += options.regrets[option, TOWARDS_NEXT + FINAL]
        score = base + options.scores[option] + regret + rules.lm_weight * log_prob
        if score + future < bar:
            continue
        key = mix(mix(place, state), options.outlooks[option])
        admitted = _admit(lattice, count, key, score + future)
        new = lattice.nodes[admitted]
        new["gap"], new["covered"], new["state"] = gap, covered, state
        _add_arc(lattice, admitted, score, previous, option, start, stop)
        bar = stack[0]["score"] - rules.margin
        if lattice.sizes[count] == len(stack):
            bar = max(bar, stack[len(stack) - 1]["score"])
    return bar


@kernel
def _admit(lattice: Lattice, count: int, key: int, score: float) -> int:
    """The node for a hypothesis: one with its key, or else a free one, or else the worst of the stack."""
    stack, size = lattice.stacks[count], lattice.sizes[count]
    at = 0
    while at < size and stack[at]["key"] != key:
        at += 1
    if at < size:
        node = stack[at]["node"]
        if score <= stack[at]["score"]:
            return node
    else:
        if size < len(stack):
            node = count * len(stack) + size
            lattice.sizes[count] += 1
        else:
            at -= 1
            node = stack[at]["node"]
        lattice.nodes[node]["arcs"] = 0
    while at > 0 and stack[at - 1]["score"] < score:
        stack[at] = stack[at - 1]
        at -= 1
    entry = stack[at]
    entry["score"], entry["key"], entry["node"] = score, key, node
    return node


@kernel
def _add_arc(
    lattice: Lattice, node: int, score: float, previous: int, option: int, start: int, stop: int
) -> None:
    arcs, at = lattice.arcs[node], lattice.nodes[node]["arcs"]
    if at < len(arcs):
        lattice.nodes[node]["arcs"] += 1
    else:
        at -= 1
        if score <= arcs[at]["score"]:
            return
    while at > 0 and arcs[at - 1]["score"] < score:
        arcs[at] = arcs[at - 1]
        at -= 1
    arc = arcs[at]
    arc["score"], arc["previous"], arc["option"] = score, previous, option
    arc["start"], arc["stop"] = start, stop
