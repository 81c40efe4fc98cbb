"""The orthogonal map that fits a seed dictionary, refined on mutual nearest neighbours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from unmt.embeddings.lexicon import read_dictionary
from unmt.embeddings.mappings.base import MappingSettings, Maps
from unmt.embeddings.mappings.orthogonal import Pairs, fit_orthogonal, refine
from unmt.embeddings.vectors import Vectors
from unmt.errors import UserError
from unmt.options import Natural


@dataclass(frozen=True)
class ProcrustesSettings(MappingSettings):
    dictionary: Path | None = None  # lines of `a_word b_word`, which make the mapping supervised
    seeds: Literal["identical", "numerals"] = "identical"  # the strings that stand in for a dictionary
    refinements: Natural = 10

    def __post_init__(self) -> None:
        if self.dictionary:
            read_dictionary(self.dictionary)  # a bad file fails now, not after the vectors have trained

    def seed_pairs(self, a: Vectors, b: Vectors) -> Pairs:
        if self.dictionary:
            entries = read_dictionary(self.dictionary)
        else:
            entries = {word: {word} for word in a.phrases if self.seeds == "identical" or word.isdecimal()}
        rows = sorted(
            (a.index[word], b.index[other])
            for word, others in entries.items()
            for other in others
            if word in a.index and other in b.index
        )
        if not rows:
            origin = self.dictionary or f"mapping.seeds={self.seeds}"
            raise UserError(f"{origin} gives no pair of words that have vectors to start a mapping from")
        return Pairs(*np.array(rows).T)

    def align(self, a: Vectors, b: Vectors, rng: np.random.Generator) -> Maps:
        mapping = fit_orthogonal(a.matrix, b.matrix, self.seed_pairs(a, b))
        mapping = refine(a.matrix[: self.vocabulary], b.matrix[: self.vocabulary], mapping, self.refinements)
        return Maps(mapping, np.eye(len(mapping), dtype=np.float32))
