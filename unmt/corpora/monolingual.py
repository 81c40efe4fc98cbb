"""Turn a user's monolingual file into training sentences and a held-out set, streaming."""

import heapq
import zlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from unmt.data.sentences import split_sentences, split_to_fit
from unmt.data.text import as_block, lines_of, normalize
from unmt.data.words import count_words
from unmt.errors import UserError

MIN_SENTENCES = 100  # distinct ones; nothing can be learnt from fewer
MAX_WORDS, MAX_CHARACTERS = 80, 600  # a longer sentence is split at a clause
HELD_OUT_SHARE, MAX_HELD_OUT = 0.015, 500  # and at most a tenth of the distinct sentences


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


def choose_held_out(sentences: Iterable[str], name: str) -> list[str]:
    """The distinct sentences with the lowest hashes: a sample that depends on neither order nor seed."""
    heap: list[tuple[int, str]] = []  # the kept sentence with the highest hash is on top
    kept: set[str] = set()
    total = 0
    for sentence in sentences:
        total += 1
        entry = (-zlib.crc32(sentence.encode()), sentence)
        if sentence not in kept and (len(heap) < MAX_HELD_OUT * 10 or entry > heap[0]):
            kept.add(sentence)
            heapq.heappush(heap, entry)
            if len(heap) > MAX_HELD_OUT * 10:
                kept.remove(heapq.heappop(heap)[1])
    if len(heap) < MIN_SENTENCES:
        problem = f"only {len(heap)} distinct sentences" if heap else "no sentences"
        raise UserError(f"{name} has {problem} to train on; at least {MIN_SENTENCES} are needed")
    size = min(max(round(total * HELD_OUT_SHARE), MIN_SENTENCES // 10), len(heap) // 10)
    return [sentence for _, sentence in heapq.nlargest(size, heap)]
