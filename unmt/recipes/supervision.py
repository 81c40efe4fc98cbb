"""The options under `supervision.`: what an unsupervised system is given beyond its two monolingual files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from unmt.data.corpora import Corpora
from unmt.embeddings.seeds import read_entries
from unmt.errors import UserError
from unmt.options import Natural
from unmt.pipeline.cache import Cache
from unmt.stages.seeds import PairSample


@dataclass(frozen=True)
class Supervision:
    """With the defaults, nothing."""

    pairs: Natural | Literal["all"] = 0  # of data.parallel, drawn by `seed`
    dictionary: Path | None = None  # lines of `src tgt`

    def __post_init__(self) -> None:
        if self.dictionary:
            read_entries(self.dictionary)  # a bad file fails before any text is read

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
