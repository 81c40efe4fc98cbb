"""The stages of the word-by-word and phrase-based systems. None has gradients."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from unmt.embeddings import cooccurrence
from unmt.embeddings.lexicon import Lexicon
from unmt.options import Count, Natural
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.smt.decoder import Search
from unmt.smt.induction import induce_model
from unmt.smt.lm import LanguageModel, estimate
from unmt.smt.lm.estimation import pruning_thresholds
from unmt.smt.lm.lmplz import find_lmplz
from unmt.smt.model import PhraseModel
from unmt.smt.threads import thread_map
from unmt.stages.text import Monolingual, Words
from unmt.translators import folder
from unmt.translators.phrase_based import PhraseBasedTranslator

Both = tuple[PhraseModel, PhraseModel]  # from the first language to the second, and back


@dataclass(frozen=True)
class NgramSettings:
    order: Count = 5
    prune: tuple[Natural, ...] = (0, 0, 1)  # drop n-grams seen this often or less, by order; the last repeats
    lmplz: str | None = None  # KenLM's estimator, by name or path, for corpora beyond memory

    def __post_init__(self) -> None:
        pruning_thresholds(self.order, self.prune)
        if self.lmplz:
            find_lmplz(self.lmplz)


@dataclass(frozen=True)
class NgramModel(Stage):
    words: Words
    settings: NgramSettings

    @property
    def name(self) -> str:
        return f"lm.{self.words.text.language}"

    def run(self, work: Workspace) -> None:
        settings = self.settings
        estimate(self.words.load(work), settings.order, settings.prune, settings.lmplz).save(work.output)

    def load(self, work: Workspace) -> LanguageModel:
        return LanguageModel.load(work.folder_of(self))


@dataclass(frozen=True)
class Lexicons(Stage):
    words: Mapping[str, Words]
    mapping: Any
    seed: int

    name = "lexicon"

    def run(self, work: Workspace) -> Facts:
        a, b = (stage.load(work) for stage in self.words.values())
        forward, backward, quality = cooccurrence.induce(a, b, self.mapping, self.seed)
        for (src, tgt), lexicon in zip(permutations(self.words, 2), (forward, backward), strict=True):
            lexicon.save(work.output / src)
            lexicon.write_tsv(work.output / f"lexicon.{src}-{tgt}.tsv")
        return {"quality": float(quality)}

    def load(self, work: Workspace) -> list[Lexicon]:
        return [Lexicon.load(work.folder_of(self) / language) for language in self.words]


@dataclass(frozen=True)
class PhraseStage(Stage):
    """Writes a model folder with a phrase-based model for each direction."""

    texts: Mapping[str, Monolingual]  # for their orthography
    search: Search

    def save(self, work: Workspace, models: Both) -> None:
        orthographies = {
            language: Monolingual.orthography(work.folder_of(text)) for language, text in self.texts.items()
        }
        by_direction = dict(zip(permutations(self.texts, 2), models, strict=True))
        folder.save(PhraseBasedTranslator(by_direction, orthographies, self.search), work.output)

    def load(self, work: Workspace) -> Both:
        forward, backward = PhraseBasedTranslator.load(work.folder_of(self)).models.values()
        return forward, backward


@dataclass(frozen=True)
class InducedModels(PhraseStage):
    words: Mapping[str, Words]
    lexicons: Lexicons
    lms: Mapping[str, NgramModel]

    name = "word_by_word"

    def run(self, work: Workspace) -> None:
        lexicons = self.lexicons.load(work)
        corpora = [stage.load(work) for stage in self.words.values()]
        lms = [stage.load(work) for stage in self.lms.values()]

        def direction(i: int) -> PhraseModel:
            return induce_model(lexicons[i], lexicons[1 - i], corpora[i], corpora[1 - i], lms[1 - i])

        forward, backward = thread_map(direction, (0, 1))
        self.save(work, (forward, backward))
