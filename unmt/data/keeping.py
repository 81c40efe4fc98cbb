"""Carrying names, numbers, addresses and foreign characters through a model that might change or drop them.

Where a translation has not kept them, the source is translated again with stand-ins that the model is seen to
copy: numerals and, for names, words that both languages have. The originals then take their places.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from unmt.data.names import find_names
from unmt.data.orthography import Orthography
from unmt.data.stand_ins import (
    LITERAL,
    NAME,
    NUMERALS,
    TEXT,
    Parts,
    choose_stand_ins,
    kept_in,
    restore,
    runs,
    spaced_tokens,
)
from unmt.data.words import is_literal, is_punctuation, lower

Translate = Callable[[list[str]], list[str]]

_COMPOUND = 9  # letters from which a known word at either end makes an unseen one a compound
_TRIED_STAND_INS = 60
_ATTEMPTS = 3  # with other stand-ins, as a model may translate or drop one


class _Attempt(NamedTuple):
    stand_ins: dict[str, str]
    lost: list[str]
    text: str


@dataclass(frozen=True)
class Keeper:
    source: Orthography
    target: Orthography

    def translate(self, translate: Translate, sentences: list[str]) -> list[str]:
        translations = translate(sentences)
        sources = enumerate(map(self.parts, sentences))
        broken = {i: parts for i, parts in sources if not kept_in(translations[i], parts)}
        for i in [i for i, parts in broken.items() if not _has_text(parts)]:
            translations[i] = sentences[i]
            del broken[i]
        for i, restored in self._repair(translate, broken, translations).items() if broken else ():
            translations[i] = self.target.capitalize(restored, sentences[i])
        return translations

    def _repair(self, translate: Translate, broken: dict[int, Parts], first: list[str]) -> dict[int, str]:
        has_names = any(kind == NAME for parts in broken.values() for _, kind in parts)
        pools = {
            LITERAL: _copied(translate, LITERAL, list(map(str, NUMERALS))),
            NAME: _copied(translate, NAME, self._shared_words) if has_names else [],
        }
        best: dict[int, _Attempt] = {}
        for number in range(_ATTEMPTS):
            left = {kind: pool[number * len(pool) // _ATTEMPTS :] for kind, pool in pools.items()}
            chosen = {
                i: choose_stand_ins(parts, left, "" if number else first[i])
                for i, parts in broken.items()
                if not number or best[i].lost
            }
            for i, attempt in _attempt(translate, broken, chosen).items():
                best[i] = min(best.get(i, attempt), attempt, key=lambda tried: len(tried.lost))
        # A stand-in that was not copied may have been translated, so the last attempt leaves it out.
        without = {
            i: tried.stand_ins | dict.fromkeys(tried.lost, "") for i, tried in best.items() if tried.lost
        }
        return {i: tried.text for i, tried in (best | _attempt(translate, broken, without)).items()}

    def parts(self, sentence: str) -> Parts:
        """Names that follow each other are one part."""
        spaced = spaced_tokens(sentence)
        tokens = [token for token in spaced if token != " "]
        kinds = iter(self._kinds(tokens))
        row = [TEXT, *(TEXT if token == " " else next(kinds) for token in spaced), TEXT]
        joined = (
            NAME if token == " " and row[i] == row[i + 2] == NAME else row[i + 1]
            for i, token in enumerate(spaced)
        )
        return runs(spaced, joined)

    def _kinds(self, tokens: list[str]) -> list[int]:
        """Beside a name, a capital that the word does not usually have marks one too ("Hurrikan Rosa")."""
        kinds = list(map(self._kind, tokens, find_names(tokens, self.source, self.target)))
        for i, token in enumerate(tokens):
            usual = self.source.forms.get(lower(token), "")
            unexplained = token.istitle() and not usual[:1].isupper() and (i > 0 or not usual)
            if unexplained and kinds[i] == TEXT and NAME in kinds[max(0, i - 1) : i + 2]:
                kinds[i] = NAME
        return kinds

    def _kind(self, token: str, is_name: bool) -> int:
        word = lower(token)
        if is_literal(token) or not (is_punctuation(token) or not self.source.alphabet.isdisjoint(word)):
            return LITERAL
        if word in self.source.forms:  # into another script, the model may have learnt to respell it
            return NAME if is_name and not self._target_letters.isdisjoint(word) else TEXT
        return NAME if is_name or (token[0].isupper() and not self._is_derived(word)) else TEXT

    def _is_derived(self, word: str) -> bool:
        """Whether an unseen word is a known one with another ending, or a compound of known ones."""
        known, stem = self._sorted_words, word[: max(5, len(word) - 3)]
        if len(word) > 5 and known[min(bisect_left(known, stem), len(known) - 1)].startswith(stem):
            return True
        shortest = 4 if len(word) >= _COMPOUND else 5
        sizes = range(shortest, min(len(word) - 2, 30))
        edges = [word[-size:] for size in sizes] + [word[:size] for size in sizes if len(word) >= _COMPOUND]
        return any(edge in self.source.forms for edge in edges)

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self.source.forms)

    @cached_property
    def _target_letters(self) -> set[str]:
        return set(filter(str.isalpha, "".join(islice(self.target.forms, 100))))

    @cached_property
    def _shared_words(self) -> list[str]:
        """Frequent in both languages; first those that look like names."""
        places = {word: place for place, word in enumerate(self.target.forms)}
        shared = [
            (
                not (self.target.forms[word].istitle() and word in self.target.frequent),
                max(place, places[word]),
                form,
            )
            for place, (word, form) in enumerate(self.source.forms.items())
            if word in places and len(word) > 3 and word.isalpha()
        ]
        return [form for *_, form in sorted(shared)[:_TRIED_STAND_INS]]


def _copied(translate: Translate, kind: int, texts: list[str]) -> list[str]:
    return [
        text for text, output in zip(texts, translate(texts), strict=True) if kept_in(output, [(text, kind)])
    ]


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
