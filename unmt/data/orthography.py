"""Truecasing and detokenising, learnt from a language's own text instead of from rules for it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

import orjson
import regex

from unmt.data.habits import FIRST_WORD, find_habits, initial
from unmt.data.text import as_blocks
from unmt.data.words import APOSTROPHES, UNSPACED, is_literal, lower, split_chunk, tokenize

_LETTERS = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_INNER_CAPITAL = regex.compile(r"\p{Ll}\p{Lu}")
_NUMBER = regex.compile(r"[-+−]?\d+(?:[-.,:/]\d+)*")
_DIGIT = regex.compile(r"\d")
_OPERATOR = regex.compile(r"[\p{Sm}*/^]")
_STOP = regex.compile(r"[\p{Sentence_Terminal},;:…]")
_UNSPACED = regex.compile(rf"{UNSPACED}|[\u3000-\u303f\uff00-\uffef]")


@dataclass(frozen=True)
class Orthography:
    forms: dict[str, str]  # lower-cased word -> its usual form away from the start of a sentence
    spacing: dict[str, str]  # symbol -> the side it attaches to: left, right, both, none, or paired for "
    frequent_count: int  # how many of the first forms are frequent; forms go from the most frequent down
    capitalizes: bool  # whether sentences start with a capital
    # Whether, as in a manual, many other capitals are on words that usually lack one.
    capitalizes_labels: bool = False

    @classmethod
    def learn(cls, sentences: Iterable[str]) -> "Orthography":
        return cls.from_blocks(as_blocks(sentences))

    @classmethod
    def from_blocks(cls, blocks: Iterable[bytes]) -> "Orthography":
        return cls(**find_habits(blocks))

    @classmethod
    def load(cls, path: Path) -> "Orthography":
        return cls(**orjson.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        # Not asdict, which would copy each word.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        path.write_bytes(orjson.dumps(values))

    @cached_property
    def alphabet(self) -> set[str]:
        return set("".join(self.forms))

    @cached_property
    def frequent(self) -> set[str]:
        return set(islice(self.forms, self.frequent_count))

    @cached_property
    def capitalizes_nouns(self) -> bool:
        """Whether, as in German, too many common words have a capital for it to mark a name."""
        common = list(islice(self.forms.values(), min(max(100, self.frequent_count), 1000)))
        return sum(form[0].isupper() for form in common) > 0.15 * len(common)

    @cached_property
    def zero(self) -> int:
        """The code point of the usual zero, which the other nine digits follow."""
        zeros = Counter(ord(word[0]) - int(word[0]) for word in self.forms if word.isdecimal())
        return max(zeros, key=zeros.__getitem__, default=ord("0"))

    @cached_property
    def dots_capital_i(self) -> bool:
        """Whether, as in Turkish, i and ı are two letters, with the capitals İ and I."""
        common = list(islice(self.forms, 1000))
        return sum("ı" in word for word in common) > 0.02 * len(common)

    def knowing(self, forms: dict[str, str]) -> "Orthography":
        """With those of these words that it lacks."""
        return replace(
            self, forms=self.forms | {word: form for word, form in forms.items() if word not in self.forms}
        )

    def truecase(self, sentence: str) -> str:
        """Take the capital off the first word, unless it usually has one. A line in capitals loses them."""
        if sentence.isupper():
            return _LETTERS.sub(lambda word: self.forms.get(lower(word[0]), word[0]), sentence)
        match = FIRST_WORD.match(sentence)
        if match and match[1].istitle():
            word = lower(match[1].replace("I", "ı") if self.dots_capital_i else match[1])
            if self.forms.get(word) == word:
                return sentence[: match.start(1)] + word + sentence[match.end(1) :]
        return sentence

    def capitalize(self, sentence: str, source: str) -> str:
        """Start a translation with a capital, unless its source starts with a small letter.

        A capital inside a word, as subwords can put there, goes unless the source has that word.
        """
        if _INNER_CAPITAL.search(sentence):
            sentence = _LETTERS.sub(lambda word: self._without_stray_capital(word[0], source), sentence)
        match = FIRST_WORD.match(sentence)
        if not (match and match[1].islower() and self.capitalizes) or initial(source).islower():
            return sentence
        if is_literal(sentence.split(maxsplit=1)[0]):
            return sentence
        start = match.start(1)
        capital = "İ" if sentence[start] == "i" and self.dots_capital_i else sentence[start].title()
        return sentence[:start] + capital + sentence[start + 1 :]

    def _without_stray_capital(self, word: str, source: str) -> str:
        stray = _INNER_CAPITAL.search(word) and word not in source
        return self.forms.get(lower(word), word) if stray else word

    def write_digits(self, sentence: str) -> str:
        """With its numbers in the language's usual digits. Codes and addresses stay as they are."""
        if all(ord(digit) - int(digit) == self.zero for digit in _DIGIT.findall(sentence)):
            return sentence

        def rewritten(token: str) -> str:
            return (
                _DIGIT.sub(lambda d: chr(self.zero + int(d[0])), token) if _NUMBER.fullmatch(token) else token
            )

        return " ".join("".join(map(rewritten, split_chunk(chunk))) for chunk in sentence.split(" "))

    def write(self, tokens: Sequence[str], source: str) -> str:
        """Cased, detokenised text from the tokens of a translation of `source`.

        Tokens are lower-cased unless copied.
        What was carried over from the source, such as a name or `C++`, keeps its case and spacing.
        """
        carried = {lower(t): t for t in tokenize(source) if lower(t) not in self.forms}
        joined = {pair for chunk in lower(source).split() for pair in pairwise(split_chunk(chunk))}
        apart = {chunk for chunk in source.split() if _OPERATOR.fullmatch(chunk)}
        pieces: list[str] = []
        open_pairs: set[str] = set()
        previous, previous_side = "", "right"
        for token in tokens:
            side = "none" if token in apart or is_literal(token) else self._side(token)
            if side == "paired":
                side = "left" if token in open_pairs else "right"
                open_pairs ^= {token}
            attached = (
                side in ("left", "both")
                or previous_side in ("right", "both")
                or (lower(previous), lower(token)) in joined
                or (_UNSPACED.match(previous) and _UNSPACED.match(token))
            )
            form = token if is_literal(token) else carried.get(token) or self.forms.get(token, token)
            pieces += ["" if attached else " ", form]
            previous, previous_side = token, side
        return self.capitalize(self.write_digits("".join(pieces)), source)

    def _side(self, token: str) -> str:
        if token in self.spacing:
            return self.spacing[token]
        if token in "\"'":
            return "paired"
        if token[0] in APOSTROPHES or _STOP.match(token) or unicodedata.category(token[0]) in ("Pe", "Pf"):
            return "left"
        if token[-1] in APOSTROPHES or unicodedata.category(token[0]) in ("Ps", "Pi"):
            return "right"
        return "none"
