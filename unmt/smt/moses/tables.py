"""Moses' text tables: `source ||| target ||| probabilities`, with any further fields ignored."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.text import write_lines
from unmt.errors import UserError
from unmt.smt.fields import Column, Numbering, read_columns
from unmt.smt.phrase_table import REORDERING_FEATURES, PhraseTable
from unmt.threads import blocks

LOWEST_SCORE = -100.0  # Moses' floor under a logarithm
HIGHEST_SCORE = 88.0  # its exponential is the largest that Moses' 32-bit floats can hold
BLOCK = 4096  # lines written at a time


def read_tables(
    phrases: Path, features: int, reordering: Path | None, max_phrase_length: int
) -> tuple[list[str], list[str], PhraseTable]:
    """The source words, the target words and the table. Words are left as the files spell them."""
    numberings = Numbering(), Numbering()
    sides: tuple[list[Ragged], ...] = [], []
    keys, scores = [], []
    for pairs, logarithms in _read_blocks(phrases, features):
        for side, numbering, column in zip(sides, numberings, pairs, strict=True):
            side.append(Ragged(numbering.ids(column.tokens), column.offsets))
        keys.append(_pair_keys(pairs))
        scores.append(logarithms)
    sources, targets = map(Ragged.concatenate, sides)
    kept = np.flatnonzero((sources.lengths > 0) & (sources.lengths <= max_phrase_length))  # as Moses does
    orientations = None if reordering is None else _join_reordering(reordering, np.concatenate(keys)[kept])
    table = PhraseTable.build(
        sources.take(kept), targets.take(kept), np.concatenate(scores)[kept], orientations
    )
    return numberings[0].words, numberings[1].words, table


def _join_reordering(path: Path, wanted: NDArray[np.int64]) -> NDArray[np.float32]:
    """The scores of the pairs wanted. As in Moses, a pair that the file lacks scores 0."""
    parts = [(_pair_keys(pairs), scores) for pairs, scores in _read_blocks(path, REORDERING_FEATURES)]
    keys, scores = map(np.concatenate, zip(*parts, strict=True))
    if np.array_equal(keys, wanted):  # as when one training wrote both tables
        return scores
    order = np.argsort(keys, kind="stable")
    rows = order[np.searchsorted(keys[order], wanted, side="right") - 1]
    return np.where((keys[rows] == wanted)[:, None], scores[rows], 0)


def _pair_keys(pairs: list[Column]) -> NDArray[np.int64]:
    """64-bit hashes, so that joining two tables does not hold their text in memory."""
    keys = np.zeros(len(pairs[0].offsets) - 1, np.int64)
    for side, (tokens, offsets, _) in enumerate(pairs):
        places = 2 * Ragged(tokens.bounds[:, 0], offsets).positions() + side
        powers = np.cumprod(np.full(places.max(initial=0) + 1, 0x2545F4914F6CDD1D))  # all this wraps around
        keys += np.diff(offsets_of(tokens.hashes * powers[places])[offsets])
    return keys


def _read_blocks(path: Path, features: int) -> Iterator[tuple[list[Column], NDArray[np.float32]]]:
    """Sources and targets, with the logarithms of their probabilities."""
    pairs = None
    for *pairs, (tokens, offsets, first_line) in read_columns(path, 3):
        values = tokens.numbers()[0]
        unusable, miscounted = ~(np.isfinite(values) & (values >= 0)), np.diff(offsets) != features
        if unusable.any() or miscounted.any():
            number = first_line + np.argmax(miscounted | (np.diff(offsets_of(unusable)[offsets]) > 0))
            raise UserError(f"{path}, line {number}: expected source ||| target ||| {features} probabilities")
        yield pairs, np.log(np.maximum(values, np.exp(LOWEST_SCORE))).astype(np.float32).reshape(-1, features)
    if pairs is None:
        raise UserError(f"{path}: the table is empty")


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
