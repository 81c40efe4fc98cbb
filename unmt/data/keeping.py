"""Carrying names, numbers, addresses and foreign characters through a model that might change or drop them.

Where a translation has not kept them, the source is translated again with stand-ins that even a small model
copies: short numerals and, for names, words that both languages have. The originals then take their places.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, groupby, islice
from operator import itemgetter

from unmt.data.names import find_names
from unmt.data.orthography import Orthography
from unmt.data.words import is_literal, is_punctuation, is_word, lower, lower_tokens, split_chunk

TEXT, LITERAL, NAME = range(3)
Parts = list[tuple[str, int]]  # consecutive stretches of a text, each of one of those kinds
Translate = Callable[[list[str]], list[str]]

_COMPOUND = 9  # letters from which a known word at either end makes an unseen one a compound
_TRIED_STAND_INS = 60


@dataclass(frozen=True)
class Keeper:
    source: Orthography
    target: Orthography

    def translate(self, translate: Translate, sentences: list[str]) -> list[str]:
        translations = translate(sentences)
        sources = enumerate(map(self.parts, sentences))
        broken = {i: parts for i, parts in sources if not kept_in(translations[i], parts)}
        has_names = any(kind == NAME for parts in broken.values() for _, kind in parts)
        words = self._copied_words(translate) if has_names else []
        attempts = [self._retry(translate, broken, words)]
        if again := {i: parts for i, parts in broken.items() if attempts[0][i][0] and words}:
            attempts.append(
                self._retry(translate, again, words[len(words) // 2 :])
            )  # it translated a stand-in
        for i, parts in broken.items():
            _, restored = min((attempt[i] for attempt in attempts if i in attempt), key=itemgetter(0))
            has_words = any(not kind and any(map(str.isalpha, text)) for text, kind in parts)
            translations[i] = self.target.capitalize(restored, sentences[i]) if has_words else sentences[i]
        return translations

    @staticmethod
    def _retry(
        translate: Translate, sources: dict[int, Parts], words: list[str]
    ) -> dict[int, tuple[int, str]]:
        stand_ins = {i: _stand_ins(parts, words) for i, parts in sources.items()}
        texts = ["".join(stand_ins[i][text] if kind else text for text, kind in sources[i]) for i in sources]
        return {
            i: _restore(translation, sources[i], stand_ins[i])
            for i, translation in zip(sources, translate(texts), strict=True)
        }

    def parts(self, sentence: str) -> Parts:
        """Names that follow each other are one part."""
        spaced = _spaced_tokens(sentence)
        tokens = [token for token in spaced if token != " "]
        kinds = iter(self._kinds(tokens))
        row = [TEXT, *(TEXT if token == " " else next(kinds) for token in spaced), TEXT]
        joined = (
            NAME if token == " " and row[i] == row[i + 2] == NAME else row[i + 1]
            for i, token in enumerate(spaced)
        )
        return _runs(spaced, joined)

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

    def _copied_words(self, translate: Translate) -> list[str]:
        outputs = zip(self._shared_words, translate(self._shared_words), strict=True)
        return [word for word, output in outputs if lower(word) in lower_tokens(output)]


def kept_in(translation: str, source: Parts) -> bool:
    """Whether a translation has the source's literals as they are, and its names in any form."""
    wanted = Counter(text for text, kind in source if kind == LITERAL)
    found = Counter(text for text, kind in _slots(translation) if kind) if wanted else wanted
    names = [name for text, kind in source if kind == NAME for name in lower_tokens(text)]
    words = lower_tokens(translation) if names else []
    return all(
        (found[text] if is_literal(text) else translation.count(text)) >= n for text, n in wanted.items()
    ) and all(any(_is_form_of(word, name) for word in words) for name in names)


def _is_form_of(word: str, name: str) -> bool:
    """Whether the two differ in an ending at most: a changed last letter, or up to three more."""
    stem = max(4, min(len(word), len(name)) - 1, max(len(word), len(name)) - 3)
    return word[:stem] == name[:stem]


def _spaced_tokens(text: str) -> list[str]:
    return [token for chunk in text.split() for token in (" ", *split_chunk(chunk))][1:]


def _runs(tokens: Sequence[str], kinds: Iterable[int]) -> Parts:
    runs = groupby(zip(tokens, kinds, strict=True), lambda pair: pair[1])
    return [("".join(token for token, _ in run), kind) for kind, run in runs]


def _slots(translation: str, words: Iterable[str] = ()) -> Parts:
    """The places of its literals and of the stand-ins `words`, which are put back in their plain form."""
    tokens = _spaced_tokens(translation)
    plain = [next((w for w in words if _is_form_of(lower(token), lower(w))), None) for token in tokens]
    kinds = (
        NAME if word else LITERAL if is_literal(token) else TEXT
        for token, word in zip(tokens, plain, strict=True)
    )
    return _runs([word or token for token, word in zip(tokens, plain, strict=True)], kinds)


def _stand_ins(source: Parts, words: list[str]) -> dict[str, str]:
    """Short numbers stand for themselves, as the grammar around them may depend on their value."""
    kept, sentence = (
        {text: kind for text, kind in source if kind},
        lower("".join(text for text, _ in source)),
    )
    numerals = (str(number) for number in count(5) if str(number) not in kept)
    free = {
        LITERAL: numerals,
        NAME: chain((word for word in words if lower(word) not in sentence), numerals),
    }
    return {
        text: text if text.isdecimal() and len(text) <= 2 else next(free[kind]) for text, kind in kept.items()
    }


def _restore(translation: str, source: Parts, stand_ins: dict[str, str]) -> tuple[int, str]:
    """How many stand-ins were lost, and the text with the originals.

    Each takes its own stand-in's place, else another's, else its place in the source.
    """
    parts = _slots(translation, list(filter(is_word, stand_ins.values())))
    texts = [text for text, _ in parts]
    slots = [i for i, (_, kind) in enumerate(parts) if kind]
    missing, length, offset = [], sum(len(text) for text, _ in source), 0
    for text, kind in source:
        if kind:
            if (slot := next((i for i in slots if texts[i] == stand_ins[text]), None)) is None:
                missing.append((text, offset / max(1, length - len(text))))
            else:
                texts[slot] = text
                slots.remove(slot)
        offset += len(text)
    lost = len(missing)
    for slot in slots:
        texts[slot] = missing.pop(0)[0] if missing else "\0"
    result = "".join(texts).replace(" \0", "").replace("\0", "")
    end = len(result) - (len(result) > 0 and is_punctuation(result[-1]))
    words = result[:end].split()
    for text, place in reversed([(text, round(share * len(words))) for text, share in missing]):
        words.insert(place, text)
    return lost, " ".join(words) + result[end:]
