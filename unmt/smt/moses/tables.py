"""Moses' text tables: `source ||| target ||| probabilities`, with any further fields ignored."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.text import read_raw_lines, write_lines
from unmt.errors import UserError
from unmt.smt.phrase_table import REORDERING_FEATURES, PhraseTable
from unmt.smt.threads import blocks

LOWEST_SCORE = -100.0  # Moses' floor under a logarithm
HIGHEST_SCORE = 88.0  # its exponential is the largest that Moses' 32-bit floats can hold
BLOCK = 4096  # lines handled at a time

Block = tuple[list[str], list[str], NDArray[np.float32]]  # sources, targets, logarithms


class _PhraseReader:
    """Turns phrases into rows of word ids, numbering the words as they come."""

    def __init__(self) -> None:
        self.index = defaultdict(count().__next__, {"": -1, "\n": -2})
        self.parts = [Ragged.from_rows([])]

    def add(self, phrases: list[str]) -> None:
        tokens = " \n ".join([*phrases, ""]).replace("\t", " ").split(" ")
        ids = np.fromiter(map(self.index.__getitem__, tokens), np.int32, len(tokens))
        ends = np.flatnonzero(ids == self.index["\n"])
        self.parts.append(Ragged(ids[ids >= 0], offsets_of(ids >= 0)[np.r_[0, ends]]))

    def finish(self) -> tuple[list[str], Ragged]:
        return list(self.index)[2:], Ragged.concatenate(self.parts)


def read_tables(
    phrases: Path, features: int, reordering: Path | None, max_phrase_length: int
) -> tuple[list[str], list[str], PhraseTable]:
    """The source words, the target words and the table. Words are left as the files spell them."""
    source_reader, target_reader = _PhraseReader(), _PhraseReader()
    keys, scores = [], []
    for block in _read_blocks(phrases, features):
        source_reader.add(block[0])
        target_reader.add(block[1])
        keys.append(_pair_keys(block))
        scores.append(block[2])
    (source_words, sources), (target_words, targets) = source_reader.finish(), target_reader.finish()
    kept = np.flatnonzero((sources.lengths > 0) & (sources.lengths <= max_phrase_length))  # as Moses does
    orientations = None if reordering is None else _join_reordering(reordering, np.concatenate(keys)[kept])
    table = PhraseTable.build(
        sources.take(kept), targets.take(kept), np.concatenate(scores)[kept], orientations
    )
    return source_words, target_words, table


def _join_reordering(path: Path, wanted: NDArray[np.int64]) -> NDArray[np.float32]:
    """The scores of the pairs wanted. As in Moses, a pair that the file lacks scores 0."""
    parts = [(_pair_keys(block), block[2]) for block in _read_blocks(path, REORDERING_FEATURES)]
    keys, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")
    rows = order[np.searchsorted(keys[order], wanted, side="right") - 1]
    return np.where((keys[rows] == wanted)[:, None], scores[rows], 0)


def _pair_keys(block: Block) -> NDArray[np.int64]:
    """64-bit hashes, so that joining two tables does not hold their text in memory."""
    return np.fromiter(map(hash, zip(block[0], block[1], strict=True)), np.int64, len(block[0]))


def _read_blocks(path: Path, features: int) -> Iterator[Block]:
    lines, done = read_raw_lines(path), 0
    while block := list(islice(lines, BLOCK)):
        parsed = _parse(block, features)
        if parsed is None:
            number = next(i for i, line in enumerate(block, done + 1) if _parse([line], features) is None)
            raise UserError(f"{path}, line {number}: expected source ||| target ||| {features} probabilities")
        done += len(block)
        yield parsed
    if not done:
        raise UserError(f"{path}: the table is empty")


def _parse(lines: list[str], features: int) -> Block | None:
    sources, targets, numbers = [], [], []
    try:
        for line in lines:
            source, target, probabilities = line.split("|||", 3)[:3]
            sources.append(source.strip(" \t"))
            targets.append(target.strip(" \t"))
            numbers.append(probabilities.strip() or "nan")  # loadtxt would skip a blank line
        values = np.loadtxt(numbers, comments=None, ndmin=2)
    except ValueError:
        return None
    if values.shape != (len(lines), features) or not (np.isfinite(values) & (values >= 0)).all():
        return None
    return sources, targets, np.log(np.maximum(values, np.exp(LOWEST_SCORE))).astype(np.float32)


def write_table(
    path: Path,
    table: PhraseTable,
    scores: NDArray[np.float32],
    source_words: list[str],
    target_words: list[str],
) -> None:
    """Write the table's pairs with `scores`, which are its own or its reordering scores."""
    if scores.max(initial=0) > HIGHEST_SCORE:
        raise UserError(
            f"{path}: Moses cannot hold a score above {HIGHEST_SCORE:g}, and one is {scores.max():g}"
        )
    sources, layout = table.sources(), "%s ||| %s |||" + " %.8g" * scores.shape[1]

    def lines() -> Iterator[str]:
        for start, stop in blocks(len(table), BLOCK):
            rows = np.arange(start, stop)
            columns = np.exp(scores[rows].astype(np.float64)).T.tolist()
            pairs = _spell(sources.take(rows), source_words), _spell(table.targets.take(rows), target_words)
            yield "\n".join([layout % row for row in zip(*pairs, *columns, strict=True)])

    write_lines(path, lines())


def _spell(phrases: Ragged, words: list[str]) -> list[str]:
    tokens, offsets = [words[i] for i in phrases.values.tolist()], phrases.offsets.tolist()
    return [" ".join(tokens[start:stop]) for start, stop in pairwise(offsets)]
