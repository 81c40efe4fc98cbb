"""Turn a user's monolingual file into training sentences and a held-out set, streaming."""

import heapq
import io
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import compress

import numpy as np

from unmt.data.sentences import split_sentences, split_to_fit
from unmt.data.text import as_block, lines_of, normalize
from unmt.data.words import count_words
from unmt.errors import UserError

MIN_SENTENCES = 100  # distinct ones; nothing can be learnt from fewer
MAX_WORDS, MAX_CHARACTERS = 80, 600  # a longer sentence is split at a clause
HELD_OUT_SHARE, MAX_HELD_OUT = 0.015, 500  # and at most a tenth of the distinct sentences
CANDIDATES = 10 * MAX_HELD_OUT


def training_sentences(
    lines: Iterable[str], excluded: Container[str], dropped: Counter[str]
) -> Iterator[str]:
    """One sentence at a time, none of them in `excluded`. `dropped` counts what was left out, by reason."""
    for line in lines:
        if not line:
            dropped["blank lines"] += 1
        for sentence in split_sentences(line):
            if sentence in excluded:
                dropped["validation or test sentences"] += 1
            else:
                yield from split_clauses(sentence)


def training_block(excluded: Container[str], lines: bytes) -> tuple[bytes, float, Counter[str]]:
    """`training_sentences` from and to a block of lines, with the number of their words and what was dropped."""
    dropped: Counter[str] = Counter()
    block = as_block(training_sentences(map(normalize, lines_of(lines)), excluded, dropped))
    return block, count_words(block.decode()), dropped


def split_clauses(sentence: str) -> Iterator[str]:
    """The sentence itself, unless it is too long to train on."""
    return split_to_fit(sentence, lambda part: len(part) <= MAX_CHARACTERS and part.count(" ") < MAX_WORDS)


class HeldOut:
    """Chooses the distinct sentences with the lowest hashes: a sample that depends on neither order nor seed."""

    def __init__(self) -> None:
        self.total = 0  # sentences seen
        self._lowest: set[tuple[int, bytes]] = set()
        self._highest = 2**32  # of the hashes that can still be chosen

    def see(self, block: bytes) -> None:
        sentences = block.split(b"\n")[:-1]
        self.total += len(sentences)
        hashes = np.fromiter(map(zlib.crc32, sentences), np.int64)
        self._lowest.update((-int(hashes[i]), sentences[i]) for i in np.flatnonzero(hashes <= self._highest))
        if len(self._lowest) > 2 * CANDIDATES:
            self._lowest = set(best := heapq.nlargest(CANDIDATES, self._lowest))
            self._highest = -best[-1][0]

    def choose(self, name: str) -> list[bytes]:
        distinct = len(self._lowest)
        if distinct < MIN_SENTENCES:
            problem = f"only {distinct} distinct sentences" if distinct else "no sentences"
            raise UserError(f"{name} has {problem} to train on; at least {MIN_SENTENCES} are needed")
        size = min(max(round(self.total * HELD_OUT_SHARE), MIN_SENTENCES // 10), distinct // 10, MAX_HELD_OUT)
        return [sentence for _, sentence in heapq.nlargest(size, self._lowest)]


def evenly(blocks: Iterable[bytes], total: int, size: int) -> Iterator[bytes]:
    """`size` in every `total` lines."""
    done = 0
    for block in blocks:
        numbers = done + np.arange(block.count(b"\n"))
        done += len(numbers)
        yield block if size >= total else b"".join(compress(io.BytesIO(block), numbers * size % total < size))
