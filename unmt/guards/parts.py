"""Which stretches of a sentence a network's translation must keep: names, and literals such as numbers."""

from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import islice

from unmt.data.orthography import Orthography
from unmt.data.words import is_literal, is_punctuation, lower, split_chunk
from unmt.guards.names import find_names
from unmt.guards.stand_ins import LITERAL, NAME, TEXT, Parts, runs, spaced_tokens

_COMPOUND = 9  # letters from which a known word at either end makes an unseen one a compound
_REMEMBERED = 1 << 16  # words


class PartFinder:
    def __init__(self, source: Orthography, target: Orthography) -> None:
        self.source, self.target = source, target
        self._is_plain = lru_cache(_REMEMBERED)(self._is_plain_anywhere)
        self._kind = lru_cache(_REMEMBERED)(self._kind_of)

    def parts(self, sentence: str) -> Parts:
        """Names that follow each other are one part. Most sentences are all text, which is quick to tell."""
        first, *rest = sentence.split() or [""]
        if self._is_plain(first, True) and all(map(self._is_plain, rest)):
            return [(sentence, TEXT)]
        spaced = spaced_tokens(sentence)
        kinds = iter(self._kinds([token for token in spaced if token != " "]))
        row = [TEXT if token == " " else next(kinds) for token in spaced]
        for i in [i for i, kind in enumerate(row[:-2]) if kind == NAME]:
            if spaced[i + 1] == " " and row[i + 2] == NAME:
                row[i + 1] = NAME
        return runs(spaced, row)

    def _is_plain_anywhere(self, chunk: str, first: bool = False) -> bool:
        """Whether it is text even among small letters, where a capital says the most."""
        if chunk.isalpha() and chunk.islower():
            return not self.source.alphabet.isdisjoint(chunk)
        tokens = split_chunk(chunk)
        small = ("a",) * len(tokens)
        names = find_names(tokens + small if first else small + tokens, self.source, self.target)
        return not any(map(self._kind, tokens, names if first else names[len(small) :]))

    def _kinds(self, tokens: list[str]) -> list[int]:
        """Beside a name, a capital that the word does not usually have marks one too ("Hurrikan Rosa")."""
        kinds = list(map(self._kind, tokens, find_names(tokens, self.source, self.target)))
        for i, token in enumerate(tokens):
            if token.istitle() and kinds[i] == TEXT and NAME in kinds[max(0, i - 1) : i + 2]:
                usual = self.source.forms.get(lower(token), "")
                if not usual[:1].isupper() and (i > 0 or not usual):
                    kinds[i] = NAME
        return kinds

    def _kind_of(self, token: str, is_name: bool) -> int:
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
