"""Word tokens for any script, and corpora of them as integer arrays.

The rules use Unicode properties only, never a language's own abbreviations or clitics.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from unmt.data import devanagari
from unmt.data.numbering import Numbering, index_of
from unmt.data.ragged import Ragged
from unmt.data.text import as_block, as_blocks, lines_of, read_quickly, write_lines
from unmt.processes import process_map

APOSTROPHES = "'’"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"  # a token per character
UNSPACED_CHARACTER = regex.compile(UNSPACED)
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--{UNSPACED}--[{devanagari.LETTERS}]]"
_ADDRESS = "|".join(
    [
        r"(?:[A-Za-z]{2,12}://|www\.)\S*[\w/=]",
        r"\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+",
        r"[A-Za-z0-9][A-Za-z0-9-]{1,62}(?:\.[a-z0-9-]{1,63}){0,4}\.[a-z]{2,6}\b(?:/\S*[\w/=])?",  # host or file
        r"[A-Z]:\\\S*\w|\*\.\w+",  # a Windows path, a file pattern
        r"(?<!\w)%[A-Za-z]\w*|\$?\{\w+\}|\$\(\w+\)",  # a program's placeholders
    ]
)
_WORD = rf"(?:(?<![\w)])[-+−](?=\d))?{_LETTER}+(?:(?:[-{APOSTROPHES}]|(?<=\d)[.,:/](?=\d)){_LETTER}+)*"
# Devanagari joins postpositions to numbers, Latin names and closing quotes (2019मा), so its words end with the script.
_SYLLABLE = rf"[[{devanagari.LETTERS}]&&\p{{L}}]\p{{M}}*"
_DEVANAGARI_RUN = rf"[{devanagari.LETTERS}][{devanagari.LETTERS}\p{{M}}\u200c\u200d\u02bc]*"
# यू.एस. is one word.
_DEVANAGARI_WORD = rf"(?:(?:{_SYLLABLE}){{1,3}}\.){{2,}}|{_DEVANAGARI_RUN}(?:-{_DEVANAGARI_RUN})*"
_TOKEN = regex.compile(rf"({_ADDRESS})|({_WORD})|{_DEVANAGARI_WORD}|\.{{2,}}|\X", regex.V1)
_MARKS = tuple(",.;:!?")
_CLITIC = regex.compile(rf"([^{APOSTROPHES}]+)([{APOSTROPHES}])([^{APOSTROPHES}]+)")
_LITERAL = regex.compile(rf"{_ADDRESS}|.*\d.*")


def split_chunk(chunk: str) -> tuple[str, ...]:
    """The tokens of a run of text without spaces. Joined, they give the chunk back."""
    word = chunk[:-1] if chunk.endswith(_MARKS) else chunk  # most are one word, perhaps before a mark
    if word.isalpha() and (word.isascii() or max(word) < "\u0900"):  # scripts with own rules start here
        return (word,) if word is chunk else (word, chunk[-1])
    return _split(chunk) if len(chunk) <= 24 else _split.__wrapped__(chunk)  # long ones hardly recur


@lru_cache(maxsize=1 << 17)
def _split(chunk: str) -> tuple[str, ...]:
    tokens: list[str] = []
    for match in _TOKEN.finditer(chunk):
        if match[2] and (clitic := _CLITIC.fullmatch(match[2])):
            left, mark, right = clitic.groups()  # the mark goes with the shorter side: l' homme, man 's
            tokens += [left + mark, right] if len(left) < len(right) else [left, mark + right]
        else:
            tokens.append(match[0])
    return tuple(tokens)


def tokenize(line: str) -> list[str]:
    """Tokens in their original case. Numbers, URLs and e-mail addresses stay whole."""
    return [token for chunk in line.split() for token in split_chunk(chunk)]


def lower(text: str) -> str:
    """Python lowers İ to i and a combining dot, which would part "İki" from "iki"."""
    return text.replace("İ", "i").lower()


def lower_tokens(line: str) -> list[str]:
    """The tokens that word-based models see."""
    return [lower(token) for token in tokenize(line)]


def is_literal(token: str) -> bool:
    """Whether a token is a number, code or address, which a translation should carry over unchanged."""
    return not token.isalpha() and _LITERAL.fullmatch(token) is not None


def is_punctuation(token: str) -> bool:
    return unicodedata.category(token[0]).startswith("P")


def count_words(text: str) -> float:
    """Roughly, in any script: where there are no spaces, two characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(UNSPACED_CHARACTER.findall(text)) / 2)


def is_word(token: str) -> bool:
    return any(map(str.isalpha, token)) and not is_literal(token)


def has_words(text: str) -> bool:
    return any(is_word(token) for chunk in text.split() for token in split_chunk(chunk))


@dataclass(frozen=True, eq=False)
class WordCorpus:
    """Sentences as word ids. `from_tokens` numbers the words from the most frequent down."""

    words: list[str]
    sentences: Ragged

    @classmethod
    def from_tokens(cls, sentences: Iterable[Sequence[str]]) -> "WordCorpus":
        return _as_they_come(sentences)._by_frequency()

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> "WordCorpus":
        return cls.from_blocks(as_blocks(line.replace("\n", " ") for line in lines))

    @classmethod
    def from_blocks(cls, blocks: Iterable[bytes]) -> "WordCorpus":
        seen = Numbering()
        parts = [Ragged.from_rows([])]
        for words, rows in process_map(_tokenized, blocks):
            parts.append(Ragged(seen.of(lines_of(words))[rows.values], rows.offsets))
        return cls(list(seen), Ragged.concatenate(parts))._by_frequency()

    def _by_frequency(self) -> "WordCorpus":
        order = np.argsort(-self.counts, kind="stable")
        rank, rows = np.argsort(order).astype(np.int32), self.sentences
        return WordCorpus([self.words[i] for i in order.tolist()], Ragged(rank[rows.values], rows.offsets))

    @classmethod
    def load(cls, prefix: Path) -> "WordCorpus":
        return cls(list(read_quickly(Path(f"{prefix}.words.txt"))), Ragged.load(prefix))

    def save(self, prefix: Path) -> None:
        write_lines(Path(f"{prefix}.words.txt"), self.words)
        self.sentences.save(prefix)

    def sample(self, rows: NDArray[np.int64]) -> "WordCorpus":
        """Some sentences, with only the words that they use."""
        sentences = self.sentences.take(rows)
        used, ids = np.unique(sentences.values, return_inverse=True)
        return WordCorpus(
            [self.words[i] for i in used.tolist()], Ragged(ids.astype(np.int32), sentences.offsets)
        )

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.sentences.values, minlength=len(self.words))

    @cached_property
    def index(self) -> dict[str, int]:
        return index_of(self.words)


def _as_they_come(sentences: Iterable[Iterable[str]]) -> WordCorpus:
    seen = Numbering()
    rows = Ragged.from_rows([seen[token] for token in tokens] for tokens in sentences)
    return WordCorpus(list(seen), rows)


def _tokenized(block: bytes) -> tuple[bytes, Ragged]:
    """Its distinct `lower_tokens`, as a block, and its lines as their numbers. A run of text is split only once."""
    chunks = _as_they_come(map(str.split, lines_of(block)))
    tokens = _as_they_come(map(lower, split_chunk(chunk)) for chunk in chunks.words)
    spelt = tokens.sentences.take(chunks.sentences.values)
    return as_block(tokens.words), Ragged(spelt.values, spelt.offsets[chunks.sentences.offsets])
