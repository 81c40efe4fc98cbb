"""Known words only, for a search that cannot be steered: a made-up word is changed once it has been written.

Its place goes to the word that begins most like it, among those of the target text and the source sentence. The
`Speller` would have kept the same beginning, but let the network choose the rest.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from itertools import count, filterfalse

import regex

from unmt.data.words import lower
from unmt.guards.speller import RUN

REMEMBERED = 1 << 16


class Mender:
    def __init__(self, words: Collection[str]) -> None:
        """`words` are lower-cased, and go from the most frequent down."""
        self._words = words
        self._runs = lru_cache(REMEMBERED)(_runs_of)
        self._unknown = lru_cache(REMEMBERED)(self._unknown_in)
        self._completed = lru_cache(REMEMBERED)(self._most_frequent_with)

    def choose(self, translations: Iterable[str], source: str) -> str:
        """The first of those with the fewest made-up words, mended."""
        translations = iter(translations)
        best = next(translations)
        if not any(map(self._unknown, best.split())):
            return best
        own = [run for chunk in source.split() for run in self._runs(chunk)]
        made_up = self._made_up(best, own)
        for other in translations if made_up else ():
            if len(fewer := self._made_up(other, own)) < len(made_up):
                best, made_up = other, fewer

        def mended(run: regex.Match[str]) -> str:
            return self._nearest(run[0], own) if lower(run[0]) in made_up else run[0]

        return " ".join(RUN.sub(mended, chunk) if self._unknown(chunk) else chunk for chunk in best.split())

    def _made_up(self, translation: str, own: list[str]) -> set[str]:
        return set().union(*map(self._unknown, translation.split())).difference(own)

    def _unknown_in(self, chunk: str) -> list[str]:
        return [run for run in self._runs(chunk) if run not in self._words and run not in self._ranks]

    def _nearest(self, written: str, own: list[str]) -> str:
        word = lower(written)
        place = bisect_left(self._sorted, word)
        shared = max(_shared(word, near) for near in self._sorted[max(0, place - 1) : place + 1])
        if copies := [other for other in own if other.startswith(word[: shared + 1])]:
            nearest = max(copies, key=lambda other: _shared(word, other))
        else:
            nearest = self._completed(word[:shared]) if shared else word
        shared = _shared(word, nearest)
        ending = nearest[shared:]
        return written[:shared] + (ending.upper() if written.isupper() else ending)

    def _most_frequent_with(self, start: str) -> str:
        first, last = (bisect_left(self._sorted, start + after) for after in ("", chr(0x10FFFF)))
        return min(self._sorted[first:last], key=self._ranks.__getitem__)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        others = " ".join(filterfalse(str.isalpha, self._words))  # such as compounds, whose parts come last
        runs = dict.fromkeys([*filter(str.isalpha, self._words), *RUN.findall(others)])
        return dict(zip(runs, count()))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._ranks) or [""]


def _runs_of(chunk: str) -> list[str]:
    word = lower(chunk)
    is_one_run = word.isalpha() and max(word) < "\u0e00"  # scripts without spaces start there
    return [word] if is_one_run else RUN.findall(word)


def _shared(word: str, other: str) -> int:
    """How many of their first letters."""
    size = 0
    for a, b in zip(word, other, strict=False):
        if a != b:
            break
        size += 1
    return size
