"""An n-gram language model: its words and its automaton, in a folder that loads by memory map."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unmt.data.numbering import index_of, look_up
from unmt.data.ragged import Ragged, load_array
from unmt.smt.lm.lookup import Automaton, score_rows

ARRAYS = ("unigrams", "slots", "backoffs")


@dataclass(frozen=True, eq=False)
class LanguageModel:
    words: list[str]  # words of the text only: the ids of the markers come after theirs
    order: int
    automaton: Automaton

    @classmethod
    def load(cls, folder: Path) -> "LanguageModel":
        header = json.loads((folder / "lm.json").read_bytes())
        fields = header["automaton"] | {name: load_array(folder / f"{name}.npy") for name in ARRAYS}
        return cls(header["words"], header["order"], Automaton(**fields))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        fields = self.automaton._asdict()
        for name in ARRAYS:
            np.save(folder / f"{name}.npy", fields.pop(name))
        header = {"order": self.order, "automaton": fields, "words": self.words}
        (folder / "lm.json").write_text(json.dumps(header, ensure_ascii=False), encoding="utf-8")

    @property
    def unknown(self) -> int:
        """The id of every word that is not in `words`."""
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return index_of(self.words)

    def ids(self, words: Iterable[str]) -> NDArray[np.int32]:
        return look_up(self.index, words, self.unknown)

    def score_ids(self, rows: Ragged, bounded: bool = True) -> NDArray[np.float64]:
        """The natural log probability of each row of ids.

        A bounded row is a sentence, with a start and an end. Otherwise it is a phrase with no context.
        """
        scores = np.empty(len(rows))
        score_rows(self.automaton, rows.values, rows.offsets, bounded, scores)
        return scores

    def score(self, sentences: Iterable[Sequence[str]]) -> NDArray[np.float64]:
        """The natural log probability of each tokenised sentence, its end included."""
        return self.score_ids(Ragged.from_rows(self.ids(tokens).tolist() for tokens in sentences))
