"""Translation options: the phrase pairs that match a batch of sentences, scored as far as is possible alone.

Only the rows that the batch needs are read from the table, so a table on disk stays there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.numbering import look_up
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus, is_literal
from unmt.smt.model import MAX_DISTORTION_LIMIT, UNKNOWN_WORD_SCORE, PhraseModel
from unmt.smt.phrase_table import REORDERING_FEATURES, SWAP

FINAL = 3  # an orientation besides the table's three
TOWARDS_NEXT = 3  # added to an orientation, gives its column for the phrase that follows
PASSED_THROUGH = -1  # in place of a row of the table


@dataclass(frozen=True, eq=False)
class WordMap:
    """How the words of an input corpus and of a model relate."""

    words: list[str]  # the output's: the target words, then the input's that are not among them
    sources: NDArray[np.int32]  # [input words]: the id among the source words, or -1
    copies: NDArray[np.int32]  # [input words]: the id in `words`
    lm_ids: NDArray[np.int32]  # [words]

    @classmethod
    def between(cls, corpus: WordCorpus, model: PhraseModel) -> "WordMap":
        sources, copies = look_up(model.source_index, corpus.words), look_up(model.target_index, corpus.words)
        new = np.flatnonzero(copies < 0)
        copies[new] = len(model.target_words) + np.arange(len(new))
        added = [corpus.words[i] for i in new.tolist()]
        lm_ids = np.concatenate([model.target_lm_ids, model.lm.ids(added)])
        return cls([*model.target_words, *added], sources, copies, lm_ids)


class Options(NamedTuple):
    """A source phrase's options are consecutive, with the highest estimate first."""

    phrases: NDArray[np.int64]  # [tokens, longest]: the phrase of k + 1 words from token i on, or -1
    firsts: NDArray[np.int64]  # phrase p has options firsts[p]:firsts[p + 1]
    rows: NDArray[np.int64]  # [options]: where in the table
    scores: NDArray[np.float64]  # [options]: all but language model and distortion, in the best orientations
    estimates: NDArray[np.float64]  # [options]: with the language model's score out of context
    regrets: NDArray[np.float64]  # [options, 7]: what each orientation adds to the score
    outlooks: NDArray[np.int64]  # [options]: equal where the regrets towards the next phrase are
    word_offsets: NDArray[np.int64]  # option o has words[word_offsets[o]:word_offsets[o + 1]]
    words: NDArray[np.int32]
    lm_words: NDArray[np.int64]


def collect_options(
    model: PhraseModel, words: WordMap, sentences: Ragged, table_limit: int, keep_literals: bool
) -> Options:
    """The options of every span. A word with no option of its own gets one that copies it."""
    table = model.table
    matches = table.match(Ragged(words.sources[sentences.values], sentences.offsets))
    matches = matches[:, :MAX_DISTORTION_LIMIT]  # a phrase, too, has to fit the search's coverage bits
    nodes = np.unique(matches)
    counts = table.first_rows[nodes + 1] - table.first_rows[nodes]
    owners = np.repeat(np.arange(len(nodes)), counts)  # [candidates]: the phrase
    rows = np.arange(len(owners)) + (table.first_rows[nodes] - offsets_of(counts)[:-1])[owners]
    targets = table.targets.take(rows)
    if keep_literals:
        wanted = _literal_fingerprints(table.phrases(nodes), model.source_words)
        kept = np.flatnonzero(_literal_fingerprints(targets, model.target_words) == wanted[owners])
        owners, rows, targets = owners[kept], rows[kept], targets.take(kept)
        counts = np.bincount(owners, minlength=len(nodes))

    phrases = np.searchsorted(nodes, matches)
    phrases[counts[phrases] == 0] = -1
    unknown = np.flatnonzero(phrases[:, 0] < 0)
    copies, which = np.unique(words.copies[sentences.values[unknown]], return_inverse=True)
    phrases[unknown, 0] = len(nodes) + which
    scores = np.concatenate(
        [
            _weigh(table.scores[rows], model.weights[model.groups["table"]]),
            np.full(len(copies), UNKNOWN_WORD_SCORE * model.weight("unknown")),
        ]
    )
    rows = np.concatenate([rows, np.full(len(copies), PASSED_THROUGH)])
    targets = Ragged.concatenate([targets, Ragged(copies, np.arange(len(copies) + 1))])
    counts = np.concatenate([counts, np.ones(len(copies), np.int64)])

    scores += model.weight("phrase_penalty") - model.weight("word_penalty") * targets.lengths
    lm_targets = Ragged(words.lm_ids[targets.values], targets.offsets)
    estimates = scores + model.weight("lm") * model.lm.score_ids(lm_targets, bounded=False)
    # As in Moses, reordering has no say in which options the table limit keeps.
    kept, firsts = _best_of_each(estimates, offsets_of(counts), table_limit or len(rows))
    best_case, regrets = _orientation_scores(model, rows[kept])
    order, _ = _best_of_each(estimates[kept] + best_case, firsts, len(kept))
    kept, best_case, regrets = kept[order], best_case[order], regrets[order]
    targets = targets.take(kept)
    return Options(
        phrases,
        firsts,
        rows[kept],
        scores[kept] + best_case,
        estimates[kept] + best_case,
        regrets,
        _weigh(regrets[:, TOWARDS_NEXT:], np.sqrt([2, 3, 5, 7])).view(np.int64),
        targets.offsets,
        targets.values,
        words.lm_ids[targets.values].astype(np.int64),
    )


def _weigh(values: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """`values @ weights`, rounded alike in every row whatever the batch, which BLAS does not promise."""
    total = np.zeros(len(values))
    for column, weight in zip(values.T, weights.astype(np.float64), strict=True):
        total += column * weight
    return total


def _orientation_scores(model: PhraseModel, rows: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """Weighted reordering scores as a best case, which future costs can include, and departures from it."""
    regrets = np.zeros((len(rows), REORDERING_FEATURES + 1))
    if model.table.reordering is None:
        return np.zeros(len(rows)), regrets
    known = np.flatnonzero(rows != PASSED_THROUGH)
    regrets[known, :-1] = model.table.reordering[rows[known]] * model.weights[model.groups["reordering"]]
    previous, following = regrets[:, :TOWARDS_NEXT], regrets[:, TOWARDS_NEXT:]
    possible = FINAL if model.distortion_limit else SWAP
    best_previous, best_following = previous[:, :possible].max(axis=1), following[:, :possible].max(axis=1)
    previous -= best_previous[:, None]
    following -= best_following[:, None]  # the last phrase has no next one, and FINAL takes the score back
    following[:, possible:FINAL] = 0
    return best_previous + best_following, regrets


def _literal_fingerprints(phrases: Ragged, words: list[str]) -> NDArray:
    """Equal for phrases that hold the same numbers and addresses; 0 for those with none."""
    marks = np.zeros(len(words))
    used = np.flatnonzero(np.bincount(phrases.values)).tolist()
    marks[used] = [is_literal(words[i]) and 1 + hash(words[i]) % 2**46 for i in used]
    return np.bincount(phrases.row_ids(), marks[phrases.values], len(phrases))


def _best_of_each(values: NDArray, offsets: NDArray, limit: int) -> tuple[NDArray, NDArray]:
    """The places of each group's highest values, descending, and the offsets of the groups among those."""
    kept_offsets = offsets_of(np.minimum(np.diff(offsets), limit))
    kept = np.empty(kept_offsets[-1], np.int64)
    _insertion_select(values, offsets, kept, kept_offsets)
    return kept, kept_offsets


@njit(cache=True, nogil=True)
def _insertion_select(values: NDArray, offsets: NDArray, kept: NDArray, kept_offsets: NDArray) -> None:
    for group in range(len(offsets) - 1):
        first, stop = kept_offsets[group], kept_offsets[group + 1]
        for i in range(offsets[group], offsets[group + 1]):
            at = first + i - offsets[group]
            if at >= stop:
                at = stop - 1
                if values[i] <= values[kept[at]]:
                    continue
            while at > first and values[kept[at - 1]] < values[i]:
                kept[at] = kept[at - 1]
                at -= 1
            kept[at] = i
