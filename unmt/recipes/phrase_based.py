"""The systems without gradients."""

from dataclasses import dataclass, field

from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.recipes.base import Job, Plan, Recipe
from unmt.smt.decoder import Search
from unmt.stages.phrase_based import InducedModels, Lexicons, NgramModel, NgramSettings
from unmt.stages.text import Words


@dataclass(frozen=True)
class WordByWord(Recipe):
    lm: NgramSettings = field(default_factory=NgramSettings)
    search: Search = field(default_factory=Search)

    def induced(self, job: Job) -> InducedModels:
        words = {language: Words(text) for language, text in job.texts.items()}
        lms = {language: NgramModel(stage, self.lm) for language, stage in words.items()}
        return InducedModels(job.texts, self.search, words, Lexicons(words, job.mapping, job.seed), lms)

    def plan(self, job: Job) -> Plan:
        stage = self.induced(job)
        return Plan(stage, stage.lexicons)


OPTIONS = (WordByWord, CooccurrenceSettings)
