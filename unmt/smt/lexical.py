"""Word translation probabilities, and the lexical weights that they give to phrase pairs.

Each word is explained by its likeliest partner in the other phrase or by the empty word, not by its links
as in Moses. A pair then has one weight wherever it came from, also if no aligned text holds it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.ragged import Ragged
from unmt.smt.symmetrization import AlignedText
from unmt.threads import blocks, thread_map

BLOCK = 1 << 16  # phrase pairs in a task


def link_counts(text: AlignedText, source_words: int, target_words: int) -> csr_array:
    """How often each two words are linked. A last row and column count the unlinked ones."""
    source, target = text.source.values, text.target.values
    lone_source, lone_target = np.delete(source, text.source_links), np.delete(target, text.target_links)
    rows = np.concatenate([source[text.source_links], lone_source, np.full(len(lone_target), source_words)])
    columns = np.concatenate(
        [target[text.target_links], np.full(len(lone_source), target_words), lone_target]
    )
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(source_words + 1, target_words + 1))


def conditional(counts: csr_array) -> csr_array:
    """p(column | row). Empty rows stay empty."""
    return csr_array(counts / np.maximum(counts.sum(axis=1), 1e-30)[:, None])


@njit(cache=True, nogil=True)
def _weigh(
    given: NDArray,
    given_offsets: NDArray,
    produced: NDArray,
    produced_offsets: NDArray,
    starts: NDArray,
    columns: NDArray,
    values: NDArray,
    empty: NDArray,
    weights: NDArray,
) -> None:
    for pair in range(len(weights)):
        product = 1.0
        for j in range(produced_offsets[pair], produced_offsets[pair + 1]):
            best = empty[produced[j]]
            for i in range(given_offsets[pair], given_offsets[pair + 1]):
                low, high = starts[given[i]], starts[given[i] + 1]
                while low < high:
                    middle = (low + high) >> 1
                    if columns[middle] < produced[j]:
                        low = middle + 1
                    else:
                        high = middle
                if low < starts[given[i] + 1] and columns[low] == produced[j]:
                    best = max(best, values[low])
            product *= best
        weights[pair] = np.log(product)


def lexical_weights(
    table: csr_array, given: Ragged, produced: Ragged, floor: float = 1e-5
) -> NDArray[np.float32]:
    """log lex(produced | given) per row, from p(produced word | given word) with the empty word's row last."""
    table.sort_indices()
    empty = np.maximum(table[[-1]].toarray()[0], floor)
    weights = np.empty(len(given), np.float32)
    arrays = table.indptr.astype(np.int64), table.indices.astype(np.int64), table.data

    def weigh(ends: tuple[int, int]) -> None:
        rows = slice(ends[0], ends[1] + 1)
        phrases = given.values, given.offsets[rows], produced.values, produced.offsets[rows]
        _weigh(*phrases, *arrays, empty, weights[slice(*ends)])

    list(thread_map(weigh, blocks(len(given), BLOCK)))
    return weights
