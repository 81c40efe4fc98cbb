"""Carrying names, numbers, addresses and foreign characters through a model that might change or drop them.

Where a translation has not kept them, the source is translated again with stand-ins that the model is seen to
copy: numerals and, for names, words that both languages have. The originals then take their places. A model
that is seen to lose unseen names gets the stand-ins from the start.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from unmt.data.copying import Copying, Translate
from unmt.data.orthography import Orthography
from unmt.data.parts import PartFinder
from unmt.data.stand_ins import LITERAL, NAME, Parts, choose_stand_ins, kept_in, restore
from unmt.data.words import lower_tokens

_ATTEMPTS = 3  # with other stand-ins, as a model may translate or drop one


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
        parted = enumerate(map(self.parts, sentences))
        sources = {i: parts for i, parts in parted if any(kind for _, kind in parts)}
        unseen = [i for i, parts in sources.items() if self._has_unseen(parts)] if copying else []
        hopeless = set(unseen if copying and unseen and not copying.copies_unseen_names() else ())
        copying = copying or Copying(self.source, self.target, translate)

        translations = [""] * len(sentences)
        tried = [i for i in range(len(sentences)) if i not in hopeless]
        for i, text in zip(tried, translate([sentences[i] for i in tried]) if tried else [], strict=True):
            translations[i] = text
        broken = {i: parts for i, parts in sources.items() if not kept_in(translations[i], parts)}
        for i in [i for i, parts in broken.items() if not _has_text(parts)]:
            translations[i] = sentences[i]
            del broken[i]
        for i, restored in self._repair(translate, copying, broken, translations).items():
            translations[i] = self.target.capitalize(restored, sentences[i])
        return translations

    def _repair(
        self, translate: Translate, copying: Copying, broken: dict[int, Parts], first: list[str]
    ) -> dict[int, str]:
        kinds = {kind for parts in broken.values() for _, kind in parts}
        # Names that outnumber their stand-ins take numerals, so those are needed for either kind.
        pools = {kind: copying.stand_ins(kind) if kinds & {kind, NAME} else [] for kind in (LITERAL, NAME)}
        chosen = {i: choose_stand_ins(parts, pools, first[i]) for i, parts in broken.items()}
        best = latest = _attempt(translate, broken, chosen)
        if self.hasty and broken and not copying.copies_unseen_names():
            return {i: attempt.text for i, attempt in best.items()}
        failed: dict[int, set[str]] = {i: set() for i in broken}
        for _ in range(_ATTEMPTS - 1):
            chosen = {}
            for i, attempt in latest.items():
                if attempt.lost:
                    failed[i].update(attempt.stand_ins[text] for text in attempt.lost)
                    left = {
                        kind: [text for text in pool if text not in failed[i]] for kind, pool in pools.items()
                    }
                    chosen[i] = choose_stand_ins(broken[i], left, "")
            latest = _attempt(translate, broken, chosen)
            best = best | {
                i: attempt for i, attempt in latest.items() if len(attempt.lost) < len(best[i].lost)
            }
        # A stand-in that was not copied may have been translated, so the last attempt leaves it out.
        without = {
            i: tried.stand_ins | dict.fromkeys(tried.lost, "") for i, tried in best.items() if tried.lost
        }
        return {i: tried.text for i, tried in (best | _attempt(translate, broken, without)).items()}

    def _has_unseen(self, parts: Parts) -> bool:
        return any(
            word not in self.target.forms for text, kind in parts if kind for word in lower_tokens(text)
        )

    @cached_property
    def _finder(self) -> PartFinder:
        return PartFinder(self.source, self.target)

    def parts(self, sentence: str) -> Parts:
        return self._finder.parts(sentence)


def _has_text(parts: Parts) -> bool:
    return any(not kind and any(map(str.isalpha, text)) for text, kind in parts)


def _attempt(
    translate: Translate, sources: dict[int, Parts], chosen: dict[int, dict[str, str]]
) -> dict[int, _Attempt]:
    texts = [
        " ".join("".join(stand_ins[text] if kind else text for text, kind in sources[i]).split())
        for i, stand_ins in chosen.items()
    ]
    return {
        i: _Attempt(chosen[i], *restore(translation, sources[i], chosen[i]))
        for i, translation in zip(chosen, translate(texts) if texts else [], strict=True)
    }
