"""Carrying names, numbers, addresses and foreign characters through a model that might change or drop them.

Where a translation has not kept them, the source is translated again with stand-ins that the model is seen to
copy: numerals and, for names, words that both languages have. The originals then take their places. A model
that is seen to lose unseen names gets the stand-ins from the start.
"""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from unmt.data.orthography import Orthography
from unmt.data.words import lower_tokens
from unmt.guards.copying import Copying, Translate
from unmt.guards.parts import PartFinder
from unmt.guards.stand_ins import LITERAL, NAME, Parts, choose_stand_ins, kept_in, restore

_ATTEMPTS = 3  # with other stand-ins, as a model may translate or drop one

# The work on one sentence yields each text that it wants translated, and is sent the translation.
Work = Generator[str, str, str]


class _Attempt(NamedTuple):
    stand_ins: dict[str, str]
    lost: list[str]
    text: str


@dataclass(frozen=True)
class Keeper:
    source: Orthography
    target: Orthography
    hasty: bool = False  # give a model that copies badly one try with stand-ins, however many it loses

    def translate(
        self, translate: Translate, sentences: list[str], copying: Copying | None = None
    ) -> list[str]:
        """`copying` tells of the model behind `translate`. Without it, every sentence is first tried as it is."""
        known = copying or Copying(self.source, self.target, translate)
        works = [self._work(sentence, known, foresee=bool(copying)) for sentence in sentences]
        wanted, results = dict(enumerate(map(next, works))), [""] * len(works)
        while wanted:  # all that are unfinished go to the model together
            answers, wanted = zip(wanted, translate(list(wanted.values())), strict=True), {}
            for i, translation in answers:
                try:
                    wanted[i] = works[i].send(translation)
                except StopIteration as finished:
                    results[i] = finished.value
        return results

    def parts(self, sentence: str) -> Parts:
        return self._finder.parts(sentence)

    def _work(self, sentence: str, copying: Copying, foresee: bool) -> Work:
        parts, first = self.parts(sentence), ""
        if not any(kind for _, kind in parts):
            return (yield sentence)
        has_text = any(not kind and any(map(str.isalpha, text)) for text, kind in parts)
        if not (foresee and has_text and self._has_unseen(parts) and not copying.copies_unseen_names()):
            first = yield sentence
            if kept_in(first, parts):
                return first
            if not has_text:
                return sentence
        return self.target.capitalize((yield from self._with_stand_ins(parts, first, copying)), sentence)

    def _with_stand_ins(self, parts: Parts, first: str, copying: Copying) -> Work:
        kinds = {kind for _, kind in parts}
        words = copying.stand_ins(NAME) if NAME in kinds else []
        pools = {NAME: words, LITERAL: copying.stand_ins(LITERAL) if LITERAL in kinds or not words else []}
        best = latest = yield from _attempt(parts, choose_stand_ins(parts, pools, first))
        if self.hasty and not copying.copies_unseen_names():
            return best.text
        for _ in range(_ATTEMPTS - 1):
            if not latest.lost:
                break
            failed = {latest.stand_ins[text] for text in latest.lost}
            pools = {kind: [text for text in pool if text not in failed] for kind, pool in pools.items()}
            latest = yield from _attempt(parts, choose_stand_ins(parts, pools, ""))
            best = min(best, latest, key=lambda attempt: len(attempt.lost))
        if best.lost:  # a stand-in that was not copied may have been translated, so it is left out
            best = yield from _attempt(parts, best.stand_ins | dict.fromkeys(best.lost, ""))
        return best.text

    def _has_unseen(self, parts: Parts) -> bool:
        words = (word for text, kind in parts if kind for word in lower_tokens(text))
        return any(word not in self.target.forms for word in words)

    @cached_property
    def _finder(self) -> PartFinder:
        return PartFinder(self.source, self.target)


def _attempt(source: Parts, stand_ins: dict[str, str]) -> Generator[str, str, _Attempt]:
    translation = yield " ".join("".join(stand_ins[text] if kind else text for text, kind in source).split())
    return _Attempt(stand_ins, *restore(translation, source, stand_ins))
