"""The stages of the word-by-word and phrase-based systems. None has gradients."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import permutations

from unmt.corpora.files import Files, aligned_rows
from unmt.data.orthography import Orthography
from unmt.data.text import read_lines
from unmt.data.words import WordCorpus
from unmt.options import Count, Natural
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.smt.decoder import Search
from unmt.smt.induction import induce_model
from unmt.smt.lm import LanguageModel, estimate
from unmt.smt.lm.estimation import pruning_thresholds
from unmt.smt.lm.lmplz import find_lmplz
from unmt.smt.model import PhraseModel, load_models
from unmt.smt.real_pairs import number_pairs
from unmt.smt.supervised import SupervisedSettings, train_supervised, usable_rows
from unmt.smt.unsupervised import Models, RefinementSettings, refine
from unmt.stages.lexicon import Lexicons
from unmt.stages.pairs import PairedText, ParallelText
from unmt.stages.text import Monolingual, Words
from unmt.threads import thread_map
from unmt.translators import folder
from unmt.translators.phrase_based import PhraseBasedTranslator


@dataclass(frozen=True)
class NgramSettings:
    prune: tuple[Natural, ...]  # drop n-grams seen this often or less, by order; the last repeats
    order: Count = 5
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
class PhraseStage(Stage):
    """Writes a model folder with a phrase-based model for each direction."""

    lms: Mapping[str, NgramModel]
    search: Search

    def corpora(self, work: Workspace) -> tuple[WordCorpus, WordCorpus]:
        return _both(lm.words.load(work) for lm in self.lms.values())

    def orthography(self, work: Workspace, language: str) -> Orthography:
        return Monolingual.orthography(work.folder_of(self.lms[language].words.text))

    def save(self, work: Workspace, models: Models) -> None:
        orthographies = {language: self.orthography(work, language) for language in self.lms}
        by_direction = dict(zip(permutations(self.lms, 2), models, strict=True))
        folder.save(PhraseBasedTranslator(by_direction, orthographies, self.search), work.output)

    def load(self, work: Workspace) -> Models:
        return _both(load_models(work.folder_of(self)).values())


@dataclass(frozen=True)
class InducedModels(PhraseStage):
    lexicons: Lexicons

    name = "word_by_word"

    def corpora(self, work: Workspace) -> tuple[WordCorpus, WordCorpus]:
        """Their vocabularies end with the seeds' words that they lack."""
        seeds = self.lexicons.given(work)
        return _both(
            WordCorpus(
                list(dict.fromkeys(corpus.words + " ".join(seeds.phrases(side)).split())), corpus.sentences
            )
            for side, corpus in enumerate(super().corpora(work))
        )

    def orthography(self, work: Workspace, language: str) -> Orthography:
        given = (item for stage in self.lexicons.seeds for item in stage.spellings(work, language).items())
        return super().orthography(work, language).knowing(dict(given))

    def run(self, work: Workspace) -> None:
        lexicons = [Lexicons.read(work.folder_of(self.lexicons), language) for language in self.lms]
        corpora, lms = self.corpora(work), [stage.load(work) for stage in self.lms.values()]

        def direction(i: int) -> PhraseModel:
            return induce_model(lexicons[i], lexicons[1 - i], corpora[i], corpora[1 - i], lms[1 - i])

        self.save(work, _both(thread_map(direction, (0, 1))))


@dataclass(frozen=True)
class BackTranslationRound(PhraseStage):
    previous: PhraseStage
    induced: InducedModels
    pairs: PairedText | None
    settings: RefinementSettings  # `rounds` is this round's number
    seed: int

    version = 2

    @property
    def name(self) -> str:
        return f"usmt.{self.settings.rounds}"

    def orthography(self, work: Workspace, language: str) -> Orthography:
        return self.induced.orthography(work, language)

    def run(self, work: Workspace) -> None:
        previous, induced, corpora = (
            self.previous.load(work),
            self.induced.load(work),
            self.induced.corpora(work),
        )
        real = (
            number_pairs(map(read_lines, self.pairs.written(work).values()), corpora) if self.pairs else None
        )
        self.save(
            work, refine(previous, induced, corpora, self.settings, self.settings.rounds, self.seed, real)
        )


@dataclass(frozen=True)
class SupervisedModels(PhraseStage):
    parallel: ParallelText
    tuning: Files
    settings: SupervisedSettings
    seed: int

    name = "smt"
    version = 2

    @property
    def supervision(self) -> str:
        return "validation pairs" if self.tuning and self.settings.tuning_iterations else ""

    def run(self, work: Workspace) -> Facts:
        def words(files: Files) -> tuple[WordCorpus, WordCorpus]:
            sides = map(list(files).index, self.lms)
            return _both(WordCorpus.from_lines(row[side] for row in aligned_rows(files)) for side in sides)

        lms = _both(stage.load(work) for stage in self.lms.values())
        tuning = words(self.tuning) if self.tuning else None
        pairs = words(self.parallel.written(work))
        self.save(work, train_supervised(pairs, lms, self.settings, self.seed, tuning))
        usable = usable_rows(pairs, self.settings.max_sentence_length)
        return {"dropped": {"over-long pairs": len(pairs[0].sentences) - len(usable)}}


def _both[Item](items: Iterable[Item]) -> tuple[Item, Item]:
    first, second = items
    return first, second
