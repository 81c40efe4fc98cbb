"""The log-linear phrase-based model of one direction (Koehn et al. 2003), with Moses' feature definitions.

A translation's score is `features @ weights`. The groups of that vector, in order:

    table           the phrase table's scores, summed over the phrases used
    lm              the natural log-probability of the output, its end included
    word_penalty    minus the number of output words, so that a negative weight lengthens the output
    phrase_penalty  the number of phrases
    distortion      minus the source words jumped over between consecutive phrases
    reordering      six msd-bidirectional-fe scores, if the table has them
    unknown         -100 for each word passed through
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike, NDArray

from unmt.data.numbering import index_of
from unmt.errors import UserError
from unmt.smt.lm import LanguageModel
from unmt.smt.phrase_table import REORDERING_FEATURES, PhraseTable
from unmt.threads import together

UNKNOWN_WORD_SCORE = -100.0
MAX_DISTORTION_LIMIT = 60  # the search holds the words covered beyond the first gap in one 64-bit integer
DistortionLimit = Annotated[int, Ge(0), Le(MAX_DISTORTION_LIMIT)]
DEFAULT_WEIGHTS = {
    "table": 0.2,
    "lm": 0.5,
    "word_penalty": -1.0,
    "phrase_penalty": 0.2,
    "distortion": 0.3,
    "reordering": 0.3,
    "unknown": 1.0,
}


def feature_groups(table: PhraseTable) -> dict[str, slice]:
    """Where each group lies in a weight or feature vector. An absent group is an empty slice."""
    sizes = dict.fromkeys(DEFAULT_WEIGHTS, 1)
    sizes["table"] = table.scores.shape[1]
    sizes["reordering"] = 0 if table.reordering is None else REORDERING_FEATURES
    ends = accumulate(sizes.values())
    return {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}


def weight_vector(table: PhraseTable, /, **groups: ArrayLike) -> NDArray[np.float64]:
    """Moses' default weights, but for the groups named. One number serves for a whole group."""
    where = feature_groups(table)
    weights = np.empty(where["unknown"].stop)
    for name, values in (DEFAULT_WEIGHTS | groups).items():
        weights[where[name]] = values
    return weights


@dataclass(frozen=True, eq=False)
class PhraseModel:
    """`dataclasses.replace` gives a cheap copy with other weights or another distortion limit."""

    source_words: list[str]  # what the ids in the table stand for; the language model has its own list
    target_words: list[str]
    table: PhraseTable
    lm: LanguageModel
    weights: NDArray[np.float64]
    distortion_limit: int = 6  # 0 translates from left to right

    def __post_init__(self) -> None:
        if np.shape(self.weights) != (size := self.groups["unknown"].stop,):
            raise ValueError(f"the model has {size} features, but weights of shape {np.shape(self.weights)}")
        if not np.isfinite(self.weights).all():
            raise ValueError("the weights must be finite")
        if not 0 <= self.distortion_limit <= MAX_DISTORTION_LIMIT:
            raise UserError(
                f"the distortion limit is {self.distortion_limit}; use 0 to {MAX_DISTORTION_LIMIT}"
            )

    @cached_property
    def groups(self) -> dict[str, slice]:
        return feature_groups(self.table)

    @cached_property
    def source_index(self) -> dict[str, int]:
        return index_of(self.source_words)

    @cached_property
    def target_index(self) -> dict[str, int]:
        return index_of(self.target_words)

    @cached_property
    def target_lm_ids(self) -> NDArray[np.int32]:
        return self.lm.ids(self.target_words)

    @property
    def named_weights(self) -> dict[str, list[float]]:
        return {name: self.weights[where].tolist() for name, where in self.groups.items()}

    def weight(self, group: str) -> float:
        """The weight of a group of one feature."""
        return self.weights[self.groups[group]].item()

    def with_weights(self, **groups: ArrayLike) -> "PhraseModel":
        """A copy with other weights for the groups named."""
        return self.reweighted(weight_vector(self.table, **(self.named_weights | groups)))

    def reweighted(self, weights: NDArray[np.float64]) -> "PhraseModel":
        """A copy that shares the indices of the words."""
        model = replace(self, weights=weights)
        vars(model).update(vars(self) | vars(model))
        return model

    @classmethod
    def load(cls, folder: Path) -> "PhraseModel":
        return load_models(folder)["model"]

    def save(self, folder: Path) -> None:
        save_models({"model": self}, folder)


def save_models(models: Mapping[str, PhraseModel], folder: Path) -> None:
    """Write models into one folder. A word list or language model that several use is written once."""
    folder.mkdir(parents=True, exist_ok=True)
    lms = list({id(model.lm): model.lm for model in models.values()}.values())
    word_lists = [lm.words for lm in lms]  # these travel with their language models
    entries = {}
    for name, model in models.items():
        for words in (model.source_words, model.target_words):
            if words not in word_lists:
                word_lists.append(words)
        entries[name] = {
            "source_words": word_lists.index(model.source_words),
            "target_words": word_lists.index(model.target_words),
            "lm": [lm is model.lm for lm in lms].index(True),
            "weights": model.named_weights,
            "distortion_limit": int(model.distortion_limit),
        }
    together(
        *(partial(lm.save, folder / f"lm{number}") for number, lm in enumerate(lms)),
        *(partial(model.table.save, folder / f"table{n}") for n, model in enumerate(models.values())),
    )
    (folder / "words.json").write_bytes(json.dumps(word_lists[len(lms) :], ensure_ascii=False).encode())
    (folder / "phrase_models.json").write_bytes(json.dumps(entries, indent=2).encode())


def load_models(folder: Path) -> dict[str, PhraseModel]:
    entries = json.loads((folder / "phrase_models.json").read_bytes())
    lm_count = len({entry["lm"] for entry in entries.values()})
    lms = [LanguageModel.load(folder / f"lm{number}") for number in range(lm_count)]
    word_lists = [lm.words for lm in lms] + json.loads((folder / "words.json").read_bytes())
    models = {}
    for number, (name, entry) in enumerate(entries.items()):
        table = PhraseTable.load(folder / f"table{number}")
        models[name] = PhraseModel(
            word_lists[entry["source_words"]],
            word_lists[entry["target_words"]],
            table,
            lms[entry["lm"]],
            weight_vector(table, **entry["weights"]),
            entry["distortion_limit"],
        )
    return models
