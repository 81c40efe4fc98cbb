"""A hub model's WordPiece or Unigram vocabulary, which splits text as the hub's tokenizer does and needs no library.

Those tokenizers cannot give text back: they normalise characters, drop unknown ones and, in WordPiece, forget
the spaces around punctuation. A vocabulary trimmed to a corpus can. It has a piece for each spelling and
spacing of a hub piece, a piece for each character of the corpus, and bytes for all others.
"""

import json
import math
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import regex

from unmt.data.ragged import Ragged
from unmt.data.subwords import SPECIALS, UNKNOWN, Subwords

FILE = "subwords.json"
FIRST = len(SPECIALS) + 256  # the pieces come after the bytes
JOIN = "\b"  # ends a piece that takes the space off the next one; normalised text has no control characters
REMEMBERED = 1 << 18  # encoded words

_HAN = r"\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ceaf\U0002f800-\U0002fa1f"
_ALONE = regex.compile(rf"([\p{{P}}$+<=>^`|~{_HAN}])")  # to WordPiece, each of these is a word


@dataclass(frozen=True)
class HubSubwords(Subwords):
    pieces: list[str]  # one that starts a word has a space before it
    scores: list[float] | None  # Unigram's log-probabilities; None for WordPiece
    folds: dict[str, str] | None  # the hub's normal form of each character that has one; None once trimmed

    truecased = False

    @classmethod
    def read(cls, folder: Path) -> "HubSubwords":
        return cls(**json.loads((folder / FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    def __len__(self) -> int:
        return FIRST + len(self.pieces)

    def trimmed(
        self, sentences: Iterable[str], limit: int | None
    ) -> tuple["HubSubwords", list[int], list[int]]:
        """The vocabulary of these sentences and, for each of its ids, the id here and how often it occurs.

        Rare pieces go if there are more than `limit`, but every character stays.
        """
        words = Counter(word for sentence in sentences for word in sentence.split())
        counts: Counter[str] = Counter()
        for word, count in words.items():
            for piece in self._split(word):
                counts[piece] += count
        alphabet = sorted(set(string.ascii_letters + string.digits + string.punctuation).union(*words))
        kept = dict.fromkeys(piece for character in alphabet for piece in self._spacings(character))
        others = [piece for piece, _ in counts.most_common() if piece not in kept]
        pieces = [*kept, *others[: None if limit is None else max(0, limit - FIRST - len(kept))]]
        origins = [self._find(piece) for piece in pieces]
        return (
            HubSubwords(pieces, self.scores and list(map(self._score, origins)), None),
            [*SPECIALS, *[UNKNOWN] * 256, *origins],
            [0] * FIRST + [counts[piece] for piece in pieces],
        )

    def _spacings(self, character: str) -> list[str]:
        """The pieces with which a character can be written anywhere."""
        if self.scores:
            return [" ", character]
        ends = ("", JOIN) if _ALONE.match(character) else ("",)
        return [before + character + after for before, after in product((" ", ""), ends)]

    def _encode(self, sentences: Iterator[str]) -> Iterator[list[int]]:
        for sentence in sentences:
            yield [piece for word in sentence.split() for piece in self._ids_of(word)]

    def _ids_of(self, word: str) -> list[int]:
        if word not in self._encoded:
            if len(self._encoded) == REMEMBERED:
                self._encoded.clear()
            ids = self._encoded[word] = []
            for piece in self._split(word):
                found = self._find(piece)
                spelt = found == UNKNOWN and self.folds is None
                ids += [len(SPECIALS) + byte for byte in piece.encode()] if spelt else [found]
        return self._encoded[word]

    def decode(self, sentences: Ragged) -> list[str]:
        texts = (b"".join(self._bytes[i] for i in row).decode(errors="ignore") for row in sentences)
        return [text.replace(f"{JOIN} ", "").replace(JOIN, "").strip(" ") for text in texts]

    def _text(self, piece: int) -> str:
        return self.pieces[piece - FIRST].removesuffix(JOIN) if piece >= FIRST else ""

    def _split(self, word: str) -> list[str]:
        """Text without spaces as pieces, some of which may be unknown characters."""
        if self.scores:
            return self._likeliest(f" {word}")
        parts, pieces = list(filter(None, _ALONE.split(word))), []
        for place, (part, following) in enumerate(zip(parts, [*parts[1:], ""], strict=True)):
            if _ALONE.match(part):  # it carries the spacing, so that a word needs only one form
                joins = bool(following) and not _ALONE.match(following)
                pieces.append(" " * (place == 0) + part + JOIN * joins)
            else:
                pieces += self._longest_first(f" {part}")
        return pieces

    def _longest_first(self, text: str) -> Iterator[str]:
        start = 0
        while start < len(text):
            shortest = max(start + 1, 2)  # the first piece has more than the space
            ends = range(min(len(text), start + self._longest), shortest, -1)
            end = next((end for end in ends if self._find(text[start:end]) != UNKNOWN), shortest)
            yield text[start:end]
            start = end

    def _likeliest(self, text: str) -> list[str]:
        best, starts = [0.0] + [-math.inf] * len(text), [0] * (len(text) + 1)
        for end in range(1, len(text) + 1):
            for start in range(max(0, end - self._longest), end):
                found = self._find(text[start:end])
                if (found != UNKNOWN or start == end - 1) and best[start] + self._score(found) > best[end]:
                    best[end], starts[end] = best[start] + self._score(found), start
        pieces, end = [], len(text)
        while end:
            pieces.append(text[starts[end] : end])
            end = starts[end]
        return pieces[::-1]

    def _find(self, piece: str) -> int:
        if self.folds is not None:
            piece = piece.translate(self._table)
            if not self.scores and _ALONE.fullmatch(bare := piece.strip(f" {JOIN}")):
                piece = f" {bare}"
        return self._ids.get(piece, UNKNOWN)

    def _score(self, piece: int) -> float:
        return self.scores[piece - FIRST] if self.scores and piece != UNKNOWN else self._unknown_score

    @cached_property
    def _unknown_score(self) -> float:
        return min(self.scores or [0.0]) - 10  # as in SentencePiece

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {piece: i for i, piece in enumerate(self.pieces, FIRST)}

    @cached_property
    def _bytes(self) -> list[bytes]:
        return [b""] * len(SPECIALS) + [bytes([i]) for i in range(256)] + [p.encode() for p in self.pieces]

    @cached_property
    def _table(self) -> dict[int, str]:
        return {ord(character): normal for character, normal in (self.folds or {}).items()}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.pieces)) + 2  # with room for characters that the hub drops

    @cached_property
    def _encoded(self) -> dict[str, list[int]]:
        return {}
