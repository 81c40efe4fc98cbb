"""ARPA files, plain or compressed.

The format reserves `<s>`, `</s>` and `<unk>`. A word of the text that is spelt like one of them, after any
number of backslashes, is written with one more backslash and read back without it.
"""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.text import read_raw_lines, write_lines
from unmt.errors import UserError
from unmt.smt.lm.automaton import compile_levels, list_levels
from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.ngrams import END, MARKERS, START, Level, pack, spell, unpack

LN_10 = math.log(10)
IMPOSSIBLE = -100.0  # the log10 that stands in for minus infinity, and for a missing <unk> as in KenLM

_RESERVED = re.compile(r"\\*(?:<s>|</s>|<unk>)")
_DECLARATION = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")

Lines = Iterator[tuple[int, str]]


def escape(word: str) -> str:
    return f"\\{word}" if _RESERVED.fullmatch(word) else word


def unescape(word: str) -> str:
    return word[1:] if _RESERVED.fullmatch(word) else word


def write_arpa(lm: LanguageModel, path: Path) -> None:
    write_lines(path, _format(list_levels(lm.automaton, lm.order), [*map(escape, lm.words), *MARKERS]))


def _format(levels: list[Level], names: list[str]) -> Iterator[str]:
    yield "\\data\\"
    yield from (f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))
    for n, (level, texts) in enumerate(zip(levels, spell(levels, names), strict=True), 1):
        yield f"\n\\{n}-grams:"
        log_probs, backoffs = (level.log_probs / LN_10).tolist(), (level.backoffs / LN_10).tolist()
        for log_prob, text, backoff in zip(log_probs, texts, backoffs, strict=True):
            yield f"{log_prob:.8g}\t{text}\t{backoff:.8g}" if backoff else f"{log_prob:.8g}\t{text}"
    yield "\n\\end\\"


@dataclass(frozen=True, eq=False)
class Section:
    """The n-grams of one order as the file lists them."""

    words: NDArray[np.int32]  # [n-grams, n]
    weights: NDArray[np.float32]  # [n-grams, 2]: natural log probability and back-off weight
    lines: NDArray[np.int64]


class _Numbering(dict[str, int]):
    """Gives the next id to each new word."""

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return self[word]


def read_arpa(path: Path) -> LanguageModel:
    """Read a back-off model, including a pruned one that lacks the suffixes or prefixes of some n-grams."""
    lines = enumerate(read_raw_lines(path), 1)
    declared, heading = _read_header(path, lines)
    index: dict[str, int] = _Numbering()
    sections = []
    for n, count in enumerate(declared, 1):
        _expect(path, heading, f"\\{n}-grams:")
        section, heading = _read_section(path, lines, n, index)
        if len(section.lines) != count:
            problem = f"found {len(section.lines)} {n}-grams, but the header declares {count}"
            raise UserError(f"{path}, line {heading[0]}: {problem}")
        sections.append(section)
        index = dict(index)  # only unigrams add words
    _expect(path, heading, "\\end\\")
    for marker in (MARKERS[START], MARKERS[END]):
        if marker not in index:
            raise UserError(f"{path}: {marker} is not among the 1-grams")
    words = [word for word in index if word not in MARKERS]
    final = {word: i for i, word in enumerate([*words, *MARKERS])}
    renumber = np.array([final[word] for word in index], np.int32)
    for section in sections:
        section.words[:] = renumber[section.words]
    levels = _build_trie(path, sections, len(final))
    del sections, section
    return LanguageModel([unescape(word) for word in words], len(declared), compile_levels(levels))


def _expect(path: Path, heading: tuple[int, str], expected: str) -> None:
    if heading[1] != expected:
        raise UserError(f"{path}, line {heading[0]}: expected {expected}, found {heading[1][:40]}")


def _read_header(path: Path, lines: Lines) -> tuple[list[int], tuple[int, str]]:
    """The declared number of n-grams of each order, and the line after the declarations."""
    if not any(line.strip() == "\\data\\" for _, line in lines):
        raise UserError(f"{path}: no \\data\\ line, so this is not an ARPA file")
    declared: list[int] = []
    for number, line in lines:
        if not (line := line.strip()):
            continue
        if declared and line.startswith("\\"):
            return declared, (number, line)
        match = _DECLARATION.fullmatch(line)
        if not match or int(match[1]) != len(declared) + 1:
            raise UserError(f"{path}, line {number}: expected ngram {len(declared) + 1}=COUNT")
        declared.append(int(match[2]))
    raise UserError(f"{path}: the file ends in its header")


def _read_section(path: Path, lines: Lines, n: int, index: dict[str, int]) -> tuple[Section, tuple[int, str]]:
    """The n-grams up to the next heading, and that heading."""
    ids, weights, numbers, look_up = array("i"), array("f"), array("q"), index.__getitem__
    for number, line in lines:
        fields = line.replace("\t", " ").split(" ")  # other white space, such as U+00A0, can be in a word
        if "" in fields and not (fields := [field for field in fields if field]):
            continue
        try:
            weights.append(float(fields[0]))
            (backoff,) = fields[n + 1 :] if len(fields) != n + 1 else ("0",)
            weights.append(float(backoff))
            ids.extend(map(look_up, fields[1 : n + 1]))
            numbers.append(number)
        except KeyError as error:
            raise UserError(f"{path}, line {number}: {error} is not among the 1-grams") from None
        except ValueError:
            if fields[0].startswith("\\"):
                break
            problem = f"expected a log probability, a {n}-gram and an optional back-off weight"
            raise UserError(f"{path}, line {number}: {problem}") from None
    else:
        raise UserError(f"{path}: the file ends in its {n}-grams, before \\end\\")
    values = np.frombuffer(weights, np.float32).reshape(-1, 2)
    if not (finite := (values < np.inf).all(axis=1)).all():
        raise UserError(f"{path}, line {numbers[finite.argmin()]}: a weight is infinite or not a number")
    values[values == -np.inf] = IMPOSSIBLE
    words = np.frombuffer(ids, np.int32).reshape(-1, n)
    return Section(words, values * LN_10, np.frombuffer(numbers, np.int64)), (number, line.strip())


def _build_trie(path: Path, sections: list[Section], size: int) -> list[Level]:
    """Sort the n-grams into levels. A prefix that the file lacks gets a row with no probability."""
    levels = []
    rows = [section.words[:, 0] for section in sections]  # of each n-gram's prefix, in the latest level
    keys = np.arange(size)
    for n, section in enumerate(sections):
        if n:
            prefixes = [pack(rows[k], sections[k].words[:, n]) for k in range(n, len(sections))]
            keys, inverse = np.unique(np.concatenate(prefixes), return_inverse=True)
            rows[n:] = np.split(inverse, np.cumsum([len(part) for part in prefixes[:-1]], dtype=np.int64))
        repeats = np.bincount(rows[n], minlength=len(keys))[rows[n]] > 1
        if repeats.any():
            raise UserError(f"{path}, line {section.lines[repeats][0]}: this {n + 1}-gram is listed twice")
        log_probs = np.full(len(keys), np.nan if n else IMPOSSIBLE * LN_10, np.float32)
        backoffs = np.zeros(len(keys), np.float32)
        log_probs[rows[n]], backoffs[rows[n]] = section.weights.T
        levels.append(Level(*unpack(keys), log_probs, backoffs))
    return levels
