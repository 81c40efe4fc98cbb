"""The options under `supervision.`: what an unsupervised system is given beyond its two monolingual files."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

from unmt.corpora.files import Corpora
from unmt.embeddings.seeds import read_entries
from unmt.errors import UserError
from unmt.extras import require
from unmt.options import Count, Natural, Weight
from unmt.pipeline.cache import Cache
from unmt.stages.pairs import PairSample

_NEEDS = {  # an option, and another without which it would do nothing
    "layer": "encoder",
    "lexicon": "encoder",
    "mining": "encoder",
    "words": "encoder",
    "sentences": "encoder",
    "threshold": "mining",
}


@dataclass(frozen=True)
class Supervision:
    """With the defaults, nothing."""

    pairs: Natural | Literal["all"] = 0  # of data.parallel, drawn by `seed`
    dictionary: Path | None = None  # lines of `src tgt`
    encoder: str | None = None  # a hub model's name or folder, or a model folder of ours
    layer: Natural | None = None  # by default two thirds of the way up
    sentences: Count = 100_000  # of each language, at most, that it reads
    lexicon: bool = True  # the encoder seeds the lexicon
    words: Count = 30_000  # of each language, the most frequent, that it may find seeds for
    mining: bool = False  # the encoder finds sentence pairs in the monolingual texts
    threshold: Weight | None = None  # the least margin of a pair; by default it is set from the scores

    def __post_init__(self) -> None:
        if self.dictionary:
            read_entries(self.dictionary)  # a bad file fails before any text is read
        changed = [option.name for option in fields(self) if getattr(self, option.name) != option.default]
        for option in changed:
            if option in _NEEDS and _NEEDS[option] not in changed:
                raise UserError(f"supervision.{option} does nothing without supervision.{_NEEDS[option]}")
        if not self.lexicon and (not self.mining or "words" in changed):
            unused = "words" if self.mining else "encoder"
            raise UserError(f"supervision.{unused} does nothing with supervision.lexicon=false")
        if self.mining:
            require("faiss", "supervision.mining")

    def select(self, corpora: Corpora, cache: Cache, seed: int) -> Corpora:
        """With as much of the parallel text as was asked for."""
        if self.pairs and not corpora.parallel:
            raise UserError("supervision.pairs needs data.parallel, and a system other than pivot")
        if not self.pairs or self.pairs == "all":
            return corpora
        folder = cache.build(PairSample(corpora.parallel, self.pairs, seed)).output
        return replace(corpora, parallel={code: folder / f"text.{code}" for code in corpora.parallel})

    def text_files(self, files: tuple[Path, ...], corpora: Corpora, language: str) -> tuple[Path, ...]:
        """A recipe's files, and the pairs' side too, so that vocabularies and language models know it."""
        return tuple(dict.fromkeys((corpora.parallel[language], *files))) if self.pairs else files
