"""Word-aligned text, and grow-diag-final-and (Koehn et al. 2003), which makes it of two one-way alignments."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.threads import blocks, thread_map

BLOCK = 1024  # sentence pairs per task; fixed, so that sums do not depend on the number of threads


@dataclass(frozen=True, eq=False)
class AlignedText:
    """Sentence pairs. Link k joins `source.values[source_links[k]]` to `target.values[target_links[k]]`."""

    source: Ragged
    target: Ragged
    source_links: NDArray[np.int64]
    target_links: NDArray[np.int64]

    def reversed(self) -> "AlignedText":
        return AlignedText(self.target, self.source, self.target_links, self.source_links)

    def part(self, first: int, last: int) -> "AlignedText":
        """The sentence pairs first:last."""
        rows, (start, stop) = np.arange(first, last), self.source.offsets[[first, last]]
        inside = (self.source_links >= start) & (self.source_links < stop)
        links = self.source_links[inside] - start, self.target_links[inside] - self.target.offsets[first]
        return AlignedText(self.source.take(rows), self.target.take(rows), *links)


@njit(cache=True, nogil=True)
def _grow(
    source_offsets: NDArray,
    target_offsets: NDArray,
    rows: tuple[int, int],
    forward: NDArray,
    backward: NDArray,
    linked: NDArray,
    covered: NDArray,
) -> None:
    """Reduce `forward` and `backward`, in place, to the links that grow-diag-final-and keeps."""
    for row in range(rows[0], rows[1]):
        s, t = source_offsets[row], target_offsets[row]
        m, n = source_offsets[row + 1] - s, target_offsets[row + 1] - t
        for i in range(m + 2):  # with a border, so that every cell has eight neighbours
            for j in range(n + 2):
                linked[i, j] = False
        for k in range(m + n):  # source tokens, then target tokens
            covered[k] = False
        step = 0  # 0: the intersection; 1: grow until nothing changes; 2: final-and
        while step < 3:
            grown = False
            for k in range(n + m):  # the union: target tokens' links, then source tokens' links
                i = int(forward[t + k]) if k < n else k - n
                j = k if k < n else int(backward[s + k - n])
                if i < 0 or j < 0 or (covered[i] and covered[m + j]):
                    continue
                if step == 0:
                    add = forward[t + j] == i and backward[s + i] == j
                elif step == 1:
                    add = False
                    for near in range(9):
                        add |= linked[i + near // 3, j + near % 3]
                else:
                    add = not (covered[i] or covered[m + j])
                if add:
                    linked[i + 1, j + 1] = covered[i] = covered[m + j] = grown = True
            if step != 1 or not grown:
                step += 1
        for j in range(n):
            if not linked[forward[t + j] + 1, j + 1]:
                forward[t + j] = -1
        for i in range(m):
            j = int(backward[s + i])
            if not linked[i + 1, j + 1] or forward[t + j] == i:  # the second test drops a duplicate
                backward[s + i] = -1


def symmetrize(
    source: Ragged, target: Ragged, forward: NDArray[np.int32], backward: NDArray[np.int32]
) -> AlignedText:
    """Grow-diag-final-and. `forward` has each target token's source position or -1; `backward` the converse."""
    forward, backward = forward.copy(), backward.copy()
    m, n = source.lengths.max(), target.lengths.max()

    def grow(rows: tuple[int, int]) -> None:
        linked, covered = np.empty((m + 2, n + 2), np.bool_), np.empty(m + n, np.bool_)
        _grow(source.offsets, target.offsets, rows, forward, backward, linked, covered)

    list(thread_map(grow, blocks(len(source), BLOCK)))
    targets, sources = np.flatnonzero(forward >= 0), np.flatnonzero(backward >= 0)
    return AlignedText(
        source,
        target,
        np.concatenate([source.offsets[target.row_ids()[targets]] + forward[targets], sources]),
        np.concatenate([targets, target.offsets[source.row_ids()[sources]] + backward[sources]]),
    )
