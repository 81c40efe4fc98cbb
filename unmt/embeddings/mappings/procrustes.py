"""The orthogonal map that fits seeds, or else strings that both languages have, refined on mutual neighbours."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from unmt.embeddings.device import CPU, Device
from unmt.embeddings.mappings.base import MappingSettings, Maps
from unmt.embeddings.mappings.orthogonal import Pairs, fit_orthogonal, nearest_orthogonal, refine
from unmt.embeddings.retrieval import Matrix
from unmt.embeddings.vectors import Vectors
from unmt.errors import UserError
from unmt.options import Natural


@dataclass(frozen=True)
class ProcrustesSettings(MappingSettings):
    seeds: Literal["identical", "numerals"] = "identical"  # the strings that stand in for a dictionary
    refinements: Natural = 10

    def shared_strings(self, a: Vectors, b: Vectors) -> Pairs:
        words = (word for word in a.index if self.seeds == "identical" or word.isdecimal())
        if not (rows := [(a.index[word], b.index[word]) for word in words if word in b.index]):
            raise UserError(
                f"mapping.seeds={self.seeds} gives no pair of words that have vectors to start a mapping from; "
                "see supervision.dictionary"
            )
        return Pairs(*np.array(rows).T)

    def align(
        self,
        a: Vectors,
        b: Vectors,
        rng: np.random.Generator,
        anchor: Matrix | None = None,
        device: Device = CPU,
    ) -> Maps:
        if anchor is None:
            mapping = fit_orthogonal(a.matrix, b.matrix, self.shared_strings(a, b))
        else:
            mapping = nearest_orthogonal(anchor)
        x, y = a.matrix[: self.vocabulary], b.matrix[: self.vocabulary]
        return Maps(
            refine(x, y, mapping, self.refinements, anchor, device), np.eye(len(mapping), dtype=np.float32)
        )
