"""Seeds: word pairs that are known before any mapping is sought, from a dictionary or from aligned sentences.

They start the mapping and pull on it. Then `add_seeds` gives them a share of the finished lexicon, which also
covers the words that the mapping could not place.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.numbering import look_up
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.text import normalize, read_raw_lines, write_lines
from unmt.data.words import WordCorpus
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.transport import Floats
from unmt.errors import UserError

ENTRY = 4.0  # a dictionary's entry is worth so many aligned occurrences
_FIRM = 2.0  # fewer may be chance, as are the nearest words of an encoder that lacks the language
_DOUBT = 1.0  # occurrences added to a word's total, so that one link is no certainty
_UNSEEN = 0.5  # the count of a word that its corpus lacks


@dataclass(frozen=True, eq=False)
class Seeds:
    """Phrases are written as in a `Lexicon`. A pair may be listed more than once."""

    pairs: list[tuple[str, str]] = field(default_factory=list)  # in languages a and b
    counts: list[float] = field(default_factory=list)  # how many aligned occurrences each is worth

    def __add__(self, other: "Seeds") -> "Seeds":
        return Seeds(self.pairs + other.pairs, self.counts + other.counts)

    @classmethod
    def load(cls, path: Path) -> "Seeds":
        rows = [line.split("\t") for line in read_raw_lines(path)]
        return cls([(a, b) for a, b, _ in rows], [float(count) for _, _, count in rows])

    def save(self, path: Path) -> None:
        rows = zip(self.pairs, self.counts, strict=True)
        write_lines(path, (f"{a}\t{b}\t{count:.4g}" for (a, b), count in rows))

    def phrases(self, side: int) -> list[str]:
        return list(dict.fromkeys(pair[side] for pair in self.pairs))

    def among(self, a: Mapping[str, int], b: Mapping[str, int]) -> tuple[NDArray[np.int64], Floats]:
        """The distinct pairs [2, pairs] of the numbers that phrases have, and how sure each is, from 0 to 1.

        Phrases with one number, such as the forms of a stem, pool their counts. A pair is sure if it has most
        of the occurrences of either of its sides.
        """
        numbered = np.array([(a.get(x, -1), b.get(y, -1)) for x, y in self.pairs], np.int64).reshape(-1, 2).T
        known = (numbered >= 0).all(axis=0)
        pairs, which = np.unique(numbered[:, known], axis=1, return_inverse=True)
        counts = np.bincount(which.ravel(), np.array(self.counts)[known], pairs.shape[1])
        totals = [np.bincount(side, counts)[side] for side in pairs]
        return pairs, counts / (np.minimum(*totals) + _DOUBT)

    def coverage(self, corpora: Sequence[WordCorpus]) -> float:
        """The share of the running words that have a firm seed, in the language where it is lower."""
        firm = [pair for pair, count in zip(self.pairs, self.counts, strict=True) if count >= _FIRM]

        def share(side: int, corpus: WordCorpus) -> float:
            words = {pair[side] for pair in firm}
            seeded = [corpus.index[w] for w in words if w in corpus.index and w[0].isalpha()]
            return float(corpus.counts[seeded].sum() / corpus.counts.sum())

        return min(share(side, corpus) for side, corpus in enumerate(corpora))


NO_SEEDS = Seeds()


def read_entries(path: Path) -> list[tuple[str, str]]:
    """A dictionary's distinct entries as written: two words, or two phrases with a tab between them."""
    entries: dict[tuple[str, str], None] = {}
    for number, line in enumerate(read_raw_lines(path), 1):
        columns = list(filter(None, map(normalize, line.split("\t" if "\t" in line else None))))
        if len(columns) == 2:
            entries[columns[0], columns[1]] = None
        elif columns:
            raise UserError(f"{path}, line {number}: expected two words, or two phrases with a tab between")
    if not entries:
        raise UserError(f"{path} has no entries")
    return list(entries)


def add_seeds(found: Induction, seeds: Seeds, corpora: Sequence[WordCorpus]) -> Induction:
    """A sure seed gets as much probability as all the candidates of its rarer side had before."""
    if not seeds.pairs:
        return found
    lexicons, phrases = (found.forward, found.backward), (seeds.phrases(0), seeds.phrases(1))
    pairs, sure = seeds.among(*({phrase: i for i, phrase in enumerate(side)} for side in phrases))
    frequencies = [_log_counts(phrases[side], corpora[side])[pairs[side]] for side in (0, 1)]
    totals = [_log_totals(lexicons[side], phrases[side], corpora[side])[pairs[side]] for side in (0, 1)]
    # Where the totals follow the frequencies, this is the smaller total.
    scores = np.log(sure) + (totals[0] + totals[1] - abs(frequencies[0] - frequencies[1])) / 2
    named = [[phrases[side][i] for i in pairs[side]] for side in (0, 1)]
    forward, backward = (_extended(lexicons[side], named[side], named[1 - side], scores) for side in (0, 1))
    return Induction(forward, backward, found.quality)


def _log_counts(phrases: list[str], corpus: WordCorpus) -> Floats:
    return np.log(np.append(corpus.counts, _UNSEEN)[look_up(corpus.index, phrases)])


def _log_totals(lexicon: Lexicon, phrases: list[str], corpus: WordCorpus) -> Floats:
    """Each phrase's normaliser. One without entries gets what is usual for its frequency."""
    listed = np.flatnonzero(np.isfinite(lexicon.log_normalizers))
    ratios = lexicon.log_normalizers[listed] - _log_counts([lexicon.sources[i] for i in listed], corpus)
    usual = _log_counts(phrases, corpus) + (np.median(ratios) if len(ratios) else 0)
    own = np.append(lexicon.log_normalizers, -np.inf)[look_up(lexicon.index, phrases)]
    return np.where(np.isfinite(own), own, usual)


def _extended(lexicon: Lexicon, sources: list[str], targets: list[str], scores: Floats) -> Lexicon:
    """With more entries. The score of one that it had already is added to it."""

    def number(old: list[str], new: list[str]) -> tuple[list[str], list[int]]:
        index = {phrase: i for i, phrase in enumerate(old)}
        names = old + [phrase for phrase in dict.fromkeys(new) if phrase not in index]
        index.update((names[i], i) for i in range(len(old), len(names)))
        return names, [index[phrase] for phrase in new]

    (sources, rows), (targets, columns) = number(lexicon.sources, sources), number(lexicon.targets, targets)
    keys = np.append(lexicon.candidates.row_ids(), rows) * len(targets)
    keys, which = np.unique(keys + np.append(lexicon.candidates.values, columns), return_inverse=True)
    summed = np.full(len(keys), -np.inf)
    np.logaddexp.at(summed, which, np.append(lexicon.scores, scores))
    owners, values = np.divmod(keys, len(targets))
    order = np.lexsort((-summed, owners))
    ranked = Ragged(values[order].astype(np.int32), offsets_of(np.bincount(owners, minlength=len(sources))))
    return Lexicon(sources, targets, ranked, summed[order].astype(np.float32))
