"""The best distinct strings of a search lattice, by A* from its end with the forward scores as heuristic.

Moses lists derivations and then drops repeated strings. Here a path stops as soon as it reaches a node with a
suffix that has reached it before (Mohri and Riley 2002), so no node is visited more than n times.
"""

from heapq import heappop, heappush

from numba import njit
from numpy.typing import NDArray

from unmt.smt.decoder.options import Options
from unmt.smt.decoder.stacks import ROOT, SEED, Lattice, mix


@njit(cache=True, nogil=True)
def distinct_paths(options: Options, lattice: Lattice, steps: NDArray, scores: NDArray) -> int:
    """Write paths from the start of the rows of `steps`, [n, words] of ARC. Returns how many there are."""
    length, width = steps.shape[1], lattice.arcs.shape[1]
    # A suffix is its first arc (as node * width + rank), the suffix after that, and the hash of its words.
    suffixes = [(-1, -1, SEED)]
    queue = [(0.0, 0) for _ in range(0)]  # (-score of the best path, a suffix whose hash lacks its first arc)
    for rank in range(lattice.sizes[length]):
        node = lattice.stacks[length, rank]["node"]
        heappush(queue, (-lattice.arcs[node, 0]["score"], len(suffixes)))
        suffixes.append((node * width, 0, SEED))
    seen = {0}
    found = 0
    while len(queue) and found < len(steps):
        cost, suffix = heappop(queue)
        while True:  # along best arcs, which cost nothing more
            place, rest, words = suffixes[suffix]
            node, rank = place // width, place % width
            arc = lattice.arcs[node, rank]
            if rank + 1 < lattice.nodes[node]["arcs"]:
                loss = arc["score"] - lattice.arcs[node, rank + 1]["score"]
                heappush(queue, (cost + loss, len(suffixes)))
                suffixes.append((place + 1, rest, words))
            for i in range(
                options.word_offsets[arc["option"] + 1] - 1, options.word_offsets[arc["option"]] - 1, -1
            ):
                words = mix(words, options.words[i] + 1)
            visits = len(seen)
            seen.add(mix(words, -1 - arc["previous"]))
            if len(seen) == visits:
                break
            if arc["previous"] == ROOT:
                at = 0
                while suffix:
                    place, suffix, _ = suffixes[suffix]
                    steps[found, at] = lattice.arcs[place // width, place % width]
                    at += 1
                scores[found] = -cost
                found += 1
                break
            suffixes.append((arc["previous"] * width, suffix, words))
            suffix = len(suffixes) - 1
    return found
