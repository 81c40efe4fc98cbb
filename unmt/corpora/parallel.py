"""Turn aligned lines into sentence pairs for training, streaming.

A pair of paragraphs is cut into sentences, which are matched by length (Gale and Church 1993). As the two lines
are known to translate each other, they give their own length ratio and no sentence is left without a partner.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Set
from itertools import accumulate

from unmt.corpora.monolingual import split_clauses
from unmt.data.sentences import join_sentences, split_sentences
from unmt.data.words import count_words

Pair = tuple[str, ...]

PARAGRAPH_WORDS = 50  # a pair with more on either side is split if it can be
_MATCHES = {(1, 1): 0.89, (1, 2): 0.045, (2, 1): 0.045, (2, 2): 0.011, (1, 3): 0.004, (3, 1): 0.004}  # priors
_VARIANCE = 6.8  # of a translation's length, per character
_BAND = 30  # sentences either side of the diagonal that are searched
MAX_SENTENCES = 1000  # in a line that is still split; the search's memory grows with them


def training_pairs(
    lines: Iterable[Pair], references: Container[str], held_out: Set[str], dropped: Counter[str]
) -> Iterator[Pair]:
    """Pairs with text on both sides and no excluded sentence. `dropped` counts the others, by reason."""
    for line in lines:
        if not all(line):
            dropped["pairs with a blank side"] += 1
            continue
        for pair in split_paragraphs(*line) if max(map(count_words, line)) > PARAGRAPH_WORDS else [line]:
            sentences = [sentence for side in pair for sentence in split_sentences(side)]
            if any(sentence in references for sentence in sentences):
                dropped["pairs with a validation or test sentence"] += 1
            elif not held_out.isdisjoint(part for sentence in sentences for part in split_clauses(sentence)):
                dropped["pairs with a held-out sentence"] += 1
            else:
                yield pair


def split_paragraphs(first: str, second: str) -> list[Pair]:
    """The likeliest matching of their sentences, or the pair as it is if they have none."""
    a, b = split_sentences(first), split_sentences(second)
    if len(a) > MAX_SENTENCES:
        return [(first, second)]
    a_ends, b_ends = ([0, *accumulate(map(len, side))] for side in (a, b))
    scale = a_ends[-1] / b_ends[-1]

    def cost(start: tuple[int, int], i: int, j: int) -> float:
        x, y = a_ends[i] - a_ends[start[0]], (b_ends[j] - b_ends[start[1]]) * scale
        return (x - y) ** 2 / (_VARIANCE * (x + y)) - math.log(_MATCHES[i - start[0], j - start[1]])

    best = {(0, 0): (0.0, (0, 0))}  # the cost of matching a[:i] with b[:j], and where the last match starts
    for i in range(1, len(a) + 1):
        diagonal = bisect_left(b_ends, a_ends[i] / scale)
        for j in range(max(1, diagonal - _BAND), min(len(b), diagonal + _BAND) + 1):
            if starts := [start for m, n in _MATCHES if (start := (i - m, j - n)) in best]:
                best[i, j] = min((best[start][0] + cost(start, i, j), start) for start in starts)
    if (end := (len(a), len(b))) not in best:
        return [(first, second)]
    pairs: list[Pair] = []
    while end != (0, 0):
        start = best[end][1]
        pairs.append((join_sentences(a[start[0] : end[0]]), join_sentences(b[start[1] : end[1]])))
        end = start
    return pairs[::-1]
