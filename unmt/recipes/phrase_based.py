"""The systems without gradients: `word_by_word`, `usmt` and `smt`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from unmt.corpora.files import Corpora
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.errors import UserError
from unmt.options import Overrides, choose, overrides_of
from unmt.recipes.base import Job, Plan, Recipe, parallel_and_monolingual
from unmt.smt.decoder import Search
from unmt.smt.supervised import SupervisedSettings
from unmt.smt.unsupervised import RefinementSettings
from unmt.stages.lexicon import CooccurrenceLexicons, Lexicons, MappedLexicons, WordVectors
from unmt.stages.phrase_based import (
    BackTranslationRound,
    InducedModels,
    NgramModel,
    NgramSettings,
    PhraseStage,
    SupervisedModels,
)

PRUNE_FROM = 2_000_000  # words; below this, singletons are worth their memory


@dataclass(frozen=True)
class _PhraseRecipe(Recipe):
    lm: Overrides = overrides_of(NgramSettings)
    search: Search = field(default_factory=Search)

    def language_models(self, job: Job) -> dict[str, NgramModel]:
        prune = (0, 0, 1) if job.size.words >= PRUNE_FROM else ()
        settings = choose(NgramSettings, "system.lm", self.lm, prune=prune)
        return {language: NgramModel(words, settings) for language, words in job.words.items()}


@dataclass(frozen=True)
class WordByWord(_PhraseRecipe):
    def plan(self, job: Job) -> Plan:
        lexicons = _lexicons(job)
        induced = InducedModels(self.language_models(job), self.search, lexicons)
        return Plan(self.improve(induced, job), lexicons)

    def improve(self, induced: InducedModels, job: Job) -> PhraseStage:
        return induced


@dataclass(frozen=True)
class Usmt(WordByWord):
    refinement: RefinementSettings = field(default_factory=RefinementSettings)

    def improve(self, induced: InducedModels, job: Job) -> PhraseStage:
        stage: PhraseStage = induced
        for number in range(1, self.refinement.rounds + 1):
            settings = replace(self.refinement, rounds=number)  # so that a longer run reuses a shorter one
            stage = BackTranslationRound(
                induced.lms, self.search, stage, induced, job.real_pairs, settings, job.seed
            )
        return stage


@dataclass(frozen=True)
class Smt(_PhraseRecipe):
    training: SupervisedSettings = field(default_factory=SupervisedSettings)

    def text_files(self, corpora: Corpora, language: str) -> tuple[Path, ...]:
        return parallel_and_monolingual("smt", corpora, language)

    def plan(self, job: Job) -> Plan:
        stage = SupervisedModels(
            self.language_models(job), self.search, job.parallel, job.corpora.valid, self.training, job.seed
        )
        return Plan(stage)


def _lexicons(job: Job) -> Lexicons:
    words, given = job.words, job.corpora.vectors
    if isinstance(job.mapping, CooccurrenceSettings):
        if given:
            raise UserError("mapping=cooccurrence uses no vectors; choose mapping=vecmap, muse or procrustes")
        return CooccurrenceLexicons(words, job.seeds, job.mapping, job.seed, hardware=job.hardware)
    missing = {language: stage for language, stage in words.items() if language not in given}
    trained = WordVectors(missing, job.mapping.vectors, job.seed)
    vectors = {language: given.get(language, trained) for language in words}
    return MappedLexicons(words, job.seeds, job.mapping, job.seed, vectors, hardware=job.hardware)
