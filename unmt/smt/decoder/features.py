"""The words and feature vectors of finished derivations, worked out afresh from the model."""

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.smt.decoder.options import (
    PASSED_THROUGH,
    TOWARDS_NEXT,
    Options,
    WordMap,
)
from unmt.smt.model import UNKNOWN_WORD_SCORE, PhraseModel
from unmt.smt.phrase_table import DISCONTINUOUS, MONOTONE, SWAP


def read_derivations(
    model: PhraseModel, words: WordMap, options: Options, steps: NDArray[np.void], counts: NDArray[np.int64]
) -> tuple[Ragged, NDArray[np.float64], Ragged]:
    """The tokens, features and segments of derivations of `counts` arcs each, listed in output order."""
    offsets, owners = offsets_of(counts), np.repeat(np.arange(len(counts)), counts)
    phrases = Ragged(options.words, options.word_offsets).take(steps["option"])
    tokens = Ragged(phrases.values, phrases.offsets[offsets])
    starts, stops, rows = steps["start"], steps["stop"], options.rows[steps["option"]]
    opens = np.diff(owners, prepend=-1) != 0
    last_starts, last_stops = np.where(opens, -1, np.roll(starts, 1)), np.where(opens, 0, np.roll(stops, 1))
    known = rows != PASSED_THROUGH

    features, groups = np.zeros((len(counts), len(model.weights))), model.groups

    def add(columns: NDArray | int, chosen: NDArray[np.bool_], values: NDArray | float) -> None:
        np.add.at(features.reshape(-1), owners[chosen] * features.shape[1] + columns, np.float64(values))

    for column, scores in enumerate(model.table.scores[rows[known]].T, groups["table"].start):
        add(column, known, scores)
    add(groups["unknown"].start, ~known, UNKNOWN_WORD_SCORE)
    jumps = starts != last_stops
    add(groups["distortion"].start, jumps, -np.abs(starts - last_stops)[jumps])
    if model.table.reordering is not None:
        sides = np.where(jumps, np.where(stops == last_starts, SWAP, DISCONTINUOUS), MONOTONE)
        followed = known & ~np.roll(opens, -1)
        for chosen, columns in (known, sides), (followed, TOWARDS_NEXT + np.roll(sides, -1)):
            scores = model.table.reordering[rows[chosen], columns[chosen]]
            add(groups["reordering"].start + columns[chosen], chosen, scores)
    features[:, groups["lm"].start] = model.lm.score_ids(Ragged(words.lm_ids[tokens.values], tokens.offsets))
    features[:, groups["word_penalty"].start] = -tokens.lengths
    features[:, groups["phrase_penalty"].start] = counts
    segments = np.column_stack([starts, stops, phrases.lengths]).astype(np.int32)
    return tokens, features, Ragged(segments.ravel(), 3 * offsets)
