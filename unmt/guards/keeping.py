"""Carrying names, numbers, addresses and foreign characters through a model that might change or drop them.

Where a translation has not kept them, the source is translated again with stand-ins that the model is seen to
copy: numerals and, for names, words that both languages have. The originals then take their places. A model
that is seen to lose unseen names gets the stand-ins from the start.
"""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

from unmt.data.orthography import Orthography
from unmt.data.words import lower_tokens
from unmt.guards.copying import Copying, Translate
from unmt.guards.parts import PartFinder
from unmt.guards.stand_ins import LITERAL, NAME, Parts, choose_stand_ins, kept_in, restore

# The work on one sentence yields each text that it wants translated, and is sent the translation.
Work = Generator[str, str, str]


@dataclass(frozen=True)
class Keeper:
    source: Orthography
    target: Orthography
    hasty: bool = False  # do not translate again without lost stand-ins, if the model copies badly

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
        stand_ins = choose_stand_ins(parts, pools, first)
        lost, text = yield from _attempt(parts, stand_ins)
        if lost and not (self.hasty and not copying.copies_unseen_names()):
            # One that was not copied may have been translated, so it is left out. Trying others gains nothing.
            _, text = yield from _attempt(parts, stand_ins | dict.fromkeys(lost, ""))
        return text

    def _has_unseen(self, parts: Parts) -> bool:
        words = (word for text, kind in parts if kind for word in lower_tokens(text))
        return any(word not in self.target.forms for word in words)

    @cached_property
    def _finder(self) -> PartFinder:
        return PartFinder(self.source, self.target)


def _attempt(source: Parts, stand_ins: dict[str, str]) -> Generator[str, str, tuple[list[str], str]]:
    translation = yield " ".join("".join(stand_ins[text] if kind else text for text, kind in source).split())
    return restore(translation, source, stand_ins)
