"""Phrase extraction: every pair of spans that has a link and that no link leaves (Koehn et al. 2003)."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.smt.phrase_table import DISCONTINUOUS, MONOTONE, SWAP
from unmt.smt.symmetrization import BLOCK, AlignedText
from unmt.threads import blocks, thread_map

_NOWHERE = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Spans:
    """Runs `text.values[starts[k]:stops[k]]`, each within one sentence."""

    text: Ragged
    starts: NDArray[np.integer]
    stops: NDArray[np.integer]

    @classmethod
    def whole(cls, phrases: Ragged) -> "Spans":
        return cls(phrases, phrases.offsets[:-1], phrases.offsets[1:])

    def words(self, which: NDArray[np.int64]) -> Ragged:
        return self.text.spans(self.starts[which], self.stops[which])

    def sums(self, per_token: NDArray) -> NDArray[np.float32]:
        running = np.concatenate([[0.0], np.cumsum(per_token, dtype=np.float64)])
        return (running[self.stops] - running[self.starts]).astype(np.float32)

    def phrase_ids(self) -> NDArray[np.int64]:
        """Numbers that are equal where the spans' words are equal."""
        words, lengths = self.text.values, self.stops - self.starts
        ids, base = np.zeros(len(lengths), np.int64), 1  # 0 is the empty phrase
        vocabulary = int(words.max()) + 1
        ngrams = words.astype(np.int64)  # the id of the n-gram that starts at each token
        for n in range(1, lengths.max(initial=0) + 1):
            if n > 1:
                ngrams = np.unique(ngrams[:-1] * vocabulary + words[n - 1 :], return_inverse=True)[1]
            chosen = lengths == n
            ids[chosen] = base + ngrams[self.starts[chosen]]
            base += int(ngrams.max()) + 1
        return ids


def _reach(text: AlignedText) -> NDArray[np.int32]:
    """(source tokens, 2): the first and the last target token linked to each; (_NOWHERE, -1) for none."""
    first, last = (np.full(len(text.source.values), fill, np.int64) for fill in (_NOWHERE, -1))
    np.minimum.at(first, text.source_links, text.target_links)
    np.maximum.at(last, text.source_links, text.target_links)
    return np.stack([first, last], axis=1).astype(np.int32)


@njit(cache=True, nogil=True)
def _extract(
    source_offsets: NDArray,
    target_offsets: NDArray,
    rows: tuple[int, int],
    source_reach: NDArray,
    target_reach: NDArray,
    max_length: int,
    out: NDArray,
) -> int:
    """Write (source start, stop, target start, stop) while `out` has room; return the number found."""
    count = 0
    for row in range(rows[0], rows[1]):
        for start in range(source_offsets[row], source_offsets[row + 1]):
            low, high = _NOWHERE, -1
            for stop in range(start + 1, min(start + max_length, source_offsets[row + 1]) + 1):
                low, high = min(low, source_reach[stop - 1, 0]), max(high, source_reach[stop - 1, 1])
                consistent = 0 <= high - low < max_length
                j = low
                while consistent and j <= high:
                    consistent = target_reach[j, 0] >= start and target_reach[j, 1] < stop
                    j += 1
                if not consistent:
                    continue
                for first in range(low, max(target_offsets[row] - 1, high - max_length), -1):
                    if first < low and target_reach[first, 1] >= 0:  # only unaligned words may pad a phrase
                        break
                    for last in range(high, min(target_offsets[row + 1], first + max_length)):
                        if last > high and target_reach[last, 1] >= 0:
                            break
                        if count < len(out):
                            out[count, 0], out[count, 1] = start, stop
                            out[count, 2], out[count, 3] = first, last + 1
                        count += 1
    return count


def extract(text: AlignedText, max_length: int) -> tuple[Spans, Spans]:
    """The source and the target span of every occurrence of a phrase pair, in sentence order."""
    forward, backward = thread_map(_reach, (text, text.reversed()))

    def search(rows: tuple[int, int]) -> NDArray[np.int32]:
        arguments = text.source.offsets, text.target.offsets, rows, forward, backward, max_length
        found = np.empty((_extract(*arguments, np.empty((0, 4), np.int32)), 4), np.int32)
        _extract(*arguments, found)
        return found

    columns = np.concatenate(list(thread_map(search, blocks(len(text.source), BLOCK)))).T.copy()
    return Spans(text.source, columns[0], columns[1]), Spans(text.target, columns[2], columns[3])


def orientations(
    text: AlignedText, source: Spans, target: Spans
) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """How each occurrence lies to what precedes it in the target, and to what follows it.

    As in Moses' word-based model, the link of the neighbouring target word decides. The ends of the two
    sentences count as linked to each other.
    """
    first, last = np.pad(_reach(text.reversed()), ((0, 1), (0, 0))).T
    source_edge, target_edge = (np.zeros(len(side.values) + 1, bool) for side in (text.source, text.target))
    source_edge[text.source.offsets] = target_edge[text.target.offsets] = True

    def classify(
        source_end: NDArray, target_end: NDArray, monotone: NDArray, swap: NDArray
    ) -> NDArray[np.int8]:
        at_edge = target_edge[target_end]
        result = np.full(len(at_edge), DISCONTINUOUS, np.int8)
        result[swap & ~at_edge] = SWAP
        result[np.where(at_edge, source_edge[source_end], monotone)] = MONOTONE
        return result

    def touches_left(neighbour: NDArray) -> NDArray[np.bool_]:
        return (last[neighbour] == source.starts - 1) & ~source_edge[source.starts]

    def touches_right(neighbour: NDArray) -> NDArray[np.bool_]:
        return first[neighbour] == source.stops

    before, after = target.starts - 1, target.stops
    return (
        classify(source.starts, target.starts, touches_left(before), touches_right(before)),
        classify(source.stops, target.stops, touches_right(after), touches_left(after)),
    )
