"""Counting how a text cases its words and spaces its symbols, for `Orthography`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from unmt.data.numbering import Numbering
from unmt.data.text import as_block, lines_of
from unmt.data.words import lower, split_chunk
from unmt.processes import process_map

FREQUENT = 20  # occurrences
LABELS = 0.02  # of all tokens; see `Orthography.capitalizes_labels`

FIRST_WORD = regex.compile(r"[^\p{L}\p{N}]*(\p{L}[\p{L}\p{M}\p{N}]*)")
_is_symbol = lru_cache(1 << 10)(regex.compile(r"[^\p{L}\p{N}]+").fullmatch)


def find_habits(blocks: Iterable[bytes]) -> dict[str, Any]:
    """The fields of an `Orthography`, from blocks of sentences."""
    first_chunks: Counter[str] = Counter()
    seen, counts = Numbering(), np.zeros(0, np.int64)
    sides: Counter[tuple[str, str]] = Counter()
    for firsts, tokens, found_counts, found_sides in process_map(_count_block, blocks):
        first_chunks.update(lines_of(firsts))
        ids = seen.of(lines_of(tokens))
        counts = np.pad(counts, (0, len(seen) - len(counts)))
        counts[ids] += found_counts
        sides.update(found_sides)
    sides.update(_count_tokens(first_chunks.items())[1])
    capitals = sum(n for chunk, n in first_chunks.items() if initial(chunk).isupper())
    ranked = _Ranked.of(list(seen), counts)
    forms = _usual_forms(ranked, first_chunks)
    return {
        "forms": forms,
        "spacing": _usual_spacing(sides),
        "frequent_count": len(set(compress(ranked.lowered, ranked.counts >= FREQUENT))),
        "capitalizes": capitals > first_chunks.total() / 4,
        "capitalizes_labels": _labels_outnumber_names(ranked, forms),
    }


def initial(text: str) -> str:
    match = FIRST_WORD.match(text)
    return match[1][0] if match else ""


def _count_block(block: bytes) -> tuple[bytes, bytes, NDArray[np.int64], dict[tuple[str, str], int]]:
    """The runs of text that start the sentences, and `_count_tokens` of all others, in forms that are quick to send."""
    parts = [sentence.split(maxsplit=1) for sentence in lines_of(block)]
    chunks = Counter(" ".join(part[1] for part in parts if len(part) > 1).split())
    tokens, sides = _count_tokens(chunks.items())
    firsts = as_block(part[0] for part in parts if part)
    return firsts, as_block(tokens), np.fromiter(tokens.values(), np.int64), sides


def _count_tokens(chunks: Iterable[tuple[str, int]]) -> tuple[dict[str, int], dict[tuple[str, str], int]]:
    """From the counts of runs of text without spaces, those of tokens and of symbols with the side they attach to."""
    counts: defaultdict[str, int] = defaultdict(int)
    sides: defaultdict[tuple[str, str], int] = defaultdict(int)
    for chunk, n in chunks:
        tokens = split_chunk(chunk)
        for token in tokens:
            counts[token] += n
        for i, token in () if chunk.isalpha() else enumerate(tokens):
            if not token.isalpha() and _is_symbol(token):
                left = i > 0
                # A symbol that follows, as the quote does in `."`, attaches itself and is no evidence.
                right = i + 1 < len(tokens) and not (left and _is_symbol(tokens[i + 1]))
                sides[token, ("none", "right", "left", "both")[2 * left + right]] += n
    return counts, sides


class _Ranked(NamedTuple):
    """From the most frequent down. The strings are made anew in that order, so that memory is read in order."""

    tokens: list[str]
    lowered: list[str]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, tokens: list[str], counts: NDArray[np.int64]) -> "_Ranked":
        order = np.argsort(-counts, kind="stable")
        text = " ".join(np.array(tokens, object)[order])
        return cls(text.split(), lower(text).split(), counts[order])


def _usual_forms(ranked: _Ranked, first_chunks: Counter[str]) -> dict[str, str]:
    forms: dict[str, str] = {}
    for word, token in zip(ranked.lowered, ranked.tokens, strict=True):
        forms.setdefault(word, token)
    for chunk, _ in first_chunks.most_common():  # words seen only there, where the capital says nothing
        for token in split_chunk(chunk):
            forms.setdefault(lower(token), token)
    return forms


def _labels_outnumber_names(ranked: _Ranked, forms: dict[str, str]) -> bool:
    is_title = list(map(str.istitle, ranked.tokens))
    usually_small = [forms[word].islower() for word in compress(ranked.lowered, is_title)]
    titles = ranked.counts[is_title]
    return bool(titles[usually_small].sum() > max(LABELS * ranked.counts.sum(), titles.sum() / 3))


def _usual_spacing(counts: Counter[tuple[str, str]]) -> dict[str, str]:
    sides: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (symbol, side), n in counts.items():
        sides[symbol][side] = n
    return {
        symbol: "paired" if min(seen["left"], seen["right"]) > seen.total() / 4 else seen.most_common(1)[0][0]
        for symbol, seen in sides.items()
    }
