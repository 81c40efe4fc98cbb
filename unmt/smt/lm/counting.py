"""Counting a corpus's n-grams, one order at a time.

N-grams with different first words have nothing in common. So the places where they end are parted by that word, each
part is a task, and the parts' sorted n-grams follow each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus
from unmt.smt.lm.ngrams import END, MARKERS, START, pack, unpack
from unmt.threads import blocks, thread_map

PART = 1 << 17  # about so many occurrences or n-grams make a task, whose arrays stay in the cache
STRETCHES = 32  # in which the text is read


@dataclass(frozen=True, eq=False)
class Counts:
    """The distinct n-grams of one order, sorted as in a `Level`."""

    contexts: NDArray[np.int32]
    words: NDArray[np.int32]
    suffixes: NDArray[np.int32]  # the row of the last n - 1 words in the order below
    occurrences: NDArray[np.int32]


def count_ngrams(corpus: WordCorpus, order: int) -> Iterator[Counts]:
    size = len(corpus.words)
    zeros = np.zeros(size + len(MARKERS), np.int32)
    occurrences = zeros.copy()
    occurrences[:size], occurrences[[size + START, size + END]] = corpus.counts, len(corpus.sentences)
    yield Counts(zeros, np.arange(len(zeros), dtype=np.int32), zeros, occurrences)
    text, parts = _part(corpus.sentences, size, occurrences)
    rows = text.copy()  # the row of the n-gram that ends at each place, where one does
    for _ in range(1, order):
        parts, counts = _extend(text, rows, parts, size + END)
        yield counts


def _part(
    sentences: Ragged, size: int, occurrences: NDArray[np.int32]
) -> tuple[NDArray[np.int32], list[NDArray[np.int32]]]:
    """All the words in one array, each sentence between its markers, and the places in it of each part's words."""
    numbers, part_of = np.unique(offsets_of(occurrences)[:-1] // PART, return_inverse=True)
    part_of = part_of.astype(np.uint16)  # which NumPy sorts in linear time
    text = np.empty(occurrences.sum(), np.int32)

    def read(ends: tuple[int, int]) -> list[NDArray[np.int32]]:
        offsets = sentences.offsets[ends[0] : ends[1] + 1]
        stretch = Ragged(sentences.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        words, start = stretch.prepended(size + START).appended(size + END).values, offsets[0] + 2 * ends[0]
        text[start : start + len(words)] = words
        owners = part_of.take(words)
        order = np.argsort(owners, kind="stable")
        cuts = np.searchsorted(owners.take(order), np.arange(1, len(numbers), dtype=np.uint16))
        return np.split((order + start).astype(np.int32), cuts)

    stretches = thread_map(read, blocks(len(sentences), len(sentences) // STRETCHES + 1))
    return text, list(map(np.concatenate, zip(*stretches, strict=True)))


def _extend(
    text: NDArray[np.int32], rows: NDArray[np.int32], parts: list[NDArray[np.int32]], end: int
) -> tuple[list[NDArray[np.int32]], Counts]:
    """Where the n-grams one word longer end, and their counts. Overwrites `rows` with theirs."""

    def extend(places: NDArray[np.int32]) -> tuple[NDArray[np.int32], ...]:
        places = places[text.take(places) != end]
        contexts, words = rows.take(places), text.take(places + 1)
        order = np.argsort(keys := pack(contexts, words))
        ends, keys = places[order] + 1, keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        occurrences = np.diff(firsts, append=len(ends)).astype(np.int32)
        return ends, *unpack(keys[firsts]), rows.take(ends[firsts]), occurrences

    def number(ends: NDArray[np.int32], occurrences: NDArray[np.int32], first: int) -> None:
        rows[ends] = np.repeat(np.arange(first, first + len(occurrences), dtype=np.int32), occurrences)

    largest_first = np.argsort([-len(part) for part in parts])  # so that none is left for one core alone
    found = list(thread_map(extend, [parts[i] for i in largest_first]))
    ends, *columns = zip(*(found[i] for i in np.argsort(largest_first)), strict=True)
    list(thread_map(number, ends, columns[-1], offsets_of(list(map(len, columns[-1])))))
    return list(ends), Counts(*thread_map(np.concatenate, columns))
