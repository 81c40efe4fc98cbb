"""ARPA files, plain or compressed.

The format reserves `<s>`, `</s>` and `<unk>`. A word of the text that is spelt like one of them, after any
number of backslashes, is written with one more backslash and read back without it.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.text import read_raw_lines, write_lines
from unmt.errors import UserError
from unmt.smt.fields import Column, Numbering, read_columns
from unmt.smt.lm.automaton import compile_levels, list_levels
from unmt.smt.lm.model import LanguageModel
from unmt.smt.lm.ngrams import END, MARKERS, START, Level, pack, spell, unpack

LN_10 = math.log(10)
IMPOSSIBLE = -100.0  # the log10 that stands in for minus infinity, and for a missing <unk> as in KenLM

_RESERVED = re.compile(r"\\*(?:<s>|</s>|<unk>)")
_DECLARATION = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")

Line = tuple[int, str]  # its number and its text
Runs = Iterator[tuple[Column, NDArray[np.int64], Line | None]]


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


def read_arpa(path: Path) -> LanguageModel:
    """Read a back-off model, including a pruned one that lacks the suffixes or prefixes of some n-grams."""
    declared, heading = _read_header(path)
    runs, numbering, sections = _runs(path, heading[0]), Numbering(), []
    for n, count in enumerate(declared, 1):
        _expect(path, heading, f"\\{n}-grams:")
        section, heading = _read_section(path, runs, n, numbering)
        if len(section.lines) != count:
            problem = f"found {len(section.lines)} {n}-grams, but the header declares {count}"
            raise UserError(f"{path}, line {heading[0]}: {problem}")
        sections.append(section)
    _expect(path, heading, "\\end\\")
    for marker in (MARKERS[START], MARKERS[END]):
        if marker not in numbering.words:
            raise UserError(f"{path}: {marker} is not among the 1-grams")
    words = [word for word in numbering.words if word not in MARKERS]
    final = {word: i for i, word in enumerate([*words, *MARKERS])}
    renumber = np.array([final[word] for word in numbering.words], np.int32)
    for section in sections:
        section.words[:] = renumber[section.words]
    levels = _build_trie(path, sections, len(final))
    del sections, section
    return LanguageModel([unescape(word) for word in words], len(declared), compile_levels(levels))


def _expect(path: Path, heading: Line, expected: str) -> None:
    if heading[1] != expected:
        raise UserError(f"{path}, line {heading[0]}: expected {expected}, found {heading[1][:40]}")


def _read_header(path: Path) -> tuple[list[int], Line]:
    """The declared number of n-grams of each order, and the line after the declarations."""
    lines = enumerate(read_raw_lines(path), 1)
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


def _runs(path: Path, header: int) -> Runs:
    """After the header's last line: runs of a block's lines with text, each with the heading that ends it, if any."""
    for (block,) in read_columns(path, 1):
        tokens, offsets, first_line = block
        rows, start = np.flatnonzero(np.diff(offsets)), 0
        rows = rows[first_line + rows > header]
        for stop in np.flatnonzero(tokens.take(offsets[rows]).initials == ord("\\")).tolist():
            heading = tokens.take(np.arange(offsets[rows[stop]], offsets[rows[stop] + 1])).strings()
            yield block, rows[start:stop], (first_line + rows[stop], " ".join(heading).strip())
            start = stop + 1
        yield block, rows[start:], None


def _read_section(path: Path, runs: Runs, n: int, numbering: Numbering) -> tuple[Section, Line]:
    """The n-grams up to the next heading, and that heading."""
    parts = []
    for block, rows, heading in runs:
        parts.append(_read_ngrams(path, block, rows, n, numbering))
        if heading:
            return Section(*map(np.concatenate, zip(*parts, strict=True))), heading
    raise UserError(f"{path}: the file ends in its {n}-grams, before \\end\\")


def _read_ngrams(
    path: Path, block: Column, rows: NDArray[np.int64], n: int, numbering: Numbering
) -> tuple[NDArray, NDArray, NDArray]:
    """The arrays of a `Section`."""
    lines, firsts, lengths = block.first_line + rows, block.offsets[rows], np.diff(block.offsets)[rows]
    weights, backs_off = np.zeros((len(rows), 2), np.float32), lengths == n + 2
    with np.errstate(over="ignore"):
        weights[:, 0], valid = block.tokens.take(firsts).numbers()
        weights[backs_off, 1], valid_backoffs = block.tokens.take(firsts[backs_off] + n + 1).numbers()
    valid &= backs_off | (lengths == n + 1)
    valid[backs_off] &= valid_backoffs
    if not valid.all():
        problem = f"expected a log probability, a {n}-gram and an optional back-off weight"
        raise UserError(f"{path}, line {lines[valid.argmin()]}: {problem}")
    if not (finite := (weights < np.inf).all(axis=1)).all():
        raise UserError(f"{path}, line {lines[finite.argmin()]}: a weight is infinite or not a number")
    weights[weights == -np.inf] = IMPOSSIBLE
    known = len(numbering.words)
    words = numbering.ids(block.tokens.take((firsts[:, None] + np.arange(1, n + 1)).ravel())).reshape(-1, n)
    if n > 1 and len(numbering.words) > known:
        line = lines[(words == known).any(axis=1).argmax()]
        raise UserError(f"{path}, line {line}: {numbering.words[known]!r} is not among the 1-grams")
    return words, weights * LN_10, lines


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
