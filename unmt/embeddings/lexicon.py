"""A ranked bilingual lexicon for one direction, which every mapping produces; its score on a dictionary."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unmt.data.numbering import index_of
from unmt.data.ragged import Ragged, load_array, offsets_of
from unmt.data.text import read_lines, read_quickly, write_lines
from unmt.data.words import lower
from unmt.embeddings.retrieval import Neighbours
from unmt.errors import UserError


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Phrases are lower-cased tokens joined by spaces. The empty phrase stands for no translation at all.

    Scores are logits: a softmax over a source's candidates gives p(target | source). A pair has the same
    score in the lexicons of both directions, so the opposite lexicon normalises it to p(source | target).
    """

    sources: list[str]
    targets: list[str]
    candidates: Ragged  # row i: the targets of sources[i], best first; may be empty
    scores: NDArray[np.float32]  # one for each of candidates.values

    @classmethod
    def from_neighbours(
        cls, sources: list[str], targets: list[str], neighbours: Neighbours, temperature: float
    ) -> "Lexicon":
        rows, k = neighbours.indices.shape
        candidates = Ragged(neighbours.indices.astype(np.int32).ravel(), offsets_of(np.full(rows, k)))
        return cls(sources, targets, candidates, (neighbours.scores / temperature).astype(np.float32).ravel())

    @classmethod
    def load(cls, folder: Path) -> "Lexicon":
        sources, targets = (list(read_quickly(folder / f"{side}.txt")) for side in ("sources", "targets"))
        return cls(sources, targets, Ragged.load(folder / "candidates"), load_array(folder / "scores.npy"))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_lines(folder / "sources.txt", self.sources)
        write_lines(folder / "targets.txt", self.targets)
        self.candidates.save(folder / "candidates")
        np.save(folder / "scores.npy", self.scores)

    @cached_property
    def index(self) -> dict[str, int]:
        return index_of(self.sources)

    @cached_property
    def log_normalizers(self) -> NDArray[np.float32]:
        """For each source, the log of its softmax's denominator; -inf where it has no candidates."""
        totals = np.full(len(self.sources), -np.inf, np.float32)
        rows = np.flatnonzero(self.candidates.lengths)
        totals[rows] = np.logaddexp.reduceat(self.scores, self.candidates.offsets[rows])
        return totals

    @property
    def log_probabilities(self) -> NDArray[np.float32]:
        """log p(target | source) for each of candidates.values."""
        return self.scores - self.log_normalizers[self.candidates.row_ids()]

    def translations(self, source: str) -> list[tuple[str, float]]:
        """The candidates of a phrase with their probabilities, best first; none for an unknown phrase."""
        if (row := self.index.get(source)) is None:
            return []
        start, end = self.candidates.offsets[row : row + 2]
        probabilities = np.exp(self.scores[start:end] - self.log_normalizers[row])
        return [(self.targets[i], float(p)) for i, p in zip(self.candidates[row], probabilities, strict=True)]

    def word_translations(self, source: str) -> list[tuple[str, float]]:
        """Those of `translations` that are single words."""
        return [(target, p) for target, p in self.translations(source) if target and " " not in target]

    def write_tsv(self, path: Path, limit: int = 10) -> None:
        """Word-to-word entries as `source<TAB>target<TAB>probability`, each source's best first."""
        sources, targets = (
            np.array([bool(phrase) and " " not in phrase for phrase in side], bool)
            for side in (self.sources, self.targets)
        )
        rows, columns = self.candidates.row_ids(), self.candidates.values
        of_words = sources[rows] & targets[columns]
        kept = np.flatnonzero(of_words)[self.candidates.keep(of_words).positions() < limit]
        words = np.array(self.sources, object)[rows[kept]], np.array(self.targets, object)[columns[kept]]
        entries = np.column_stack([*words, np.exp(self.log_probabilities[kept]).astype(object)])
        path.write_bytes(("%s\t%s\t%.4g\n" * len(entries) % tuple(entries.flat)).encode())


class Induction(NamedTuple):
    """What a mapping found between languages a and b."""

    forward: Lexicon  # a -> b
    backward: Lexicon  # b -> a
    quality: float  # measured without labels; each mapping says how


def read_dictionary(path: Path) -> dict[str, set[str]]:
    """A word list with one `source target` pair a line, separated by a tab or a space."""
    dictionary = defaultdict(set)
    for number, line in enumerate(read_lines(path), 1):
        if len(fields := lower(line).split()) == 2:
            dictionary[fields[0]].add(fields[1])
        elif len(fields) == 1:
            raise UserError(f"{path}, line {number}: expected a source word and a target word")
    if not dictionary:
        raise UserError(f"{path}: no line holds a source word and a target word")
    return dict(dictionary)


def precision(lexicon: Lexicon, dictionary: Mapping[str, set[str]], words: Sequence[str]) -> dict[str, float]:
    """P@1 and P@5 in percent, over those of `words` that the dictionary translates by another string.

    A word is right if one of its best single-word candidates is listed, and wrong if it has no candidate.
    """
    listed = {word: targets for word in words if (targets := dictionary.get(word, set()) - {word})}
    hits = [[t in listed[word] for t, _ in lexicon.word_translations(word)[:5]] for word in listed]
    scores = {f"p@{k}": 100 * sum(any(row[:k]) for row in hits) / max(1, len(hits)) for k in (1, 5)}
    return {**scores, "words": len(hits)}
