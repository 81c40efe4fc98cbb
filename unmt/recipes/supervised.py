"""The neural references that learn from parallel text: `supervised` and `pivot`."""

from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

from unmt.corpora.files import Corpora
from unmt.options import Natural, Overrides
from unmt.pipeline.cache import Cache
from unmt.recipes.base import Job, Plan, parallel_and_monolingual
from unmt.recipes.objectives import SUPERVISED
from unmt.recipes.sizing import PRETRAINING_SHARE
from unmt.recipes.sources import Source
from unmt.recipes.wiring import Pretrains, Translating, Wiring
from unmt.stages.assembly import PivotModel
from unmt.stages.neural import Translation
from unmt.stages.pairs import ParallelText

LENGTH = 2.0  # in default runs: real pairs go on teaching for longer than synthetic ones
DROPOUT = 0.15


@dataclass(frozen=True)
class Supervised(Translating, Pretrains):
    monolingual: bool = True  # false leaves such files unread; the parallel text's two sides serve instead
    pretrain: bool = False  # MLM and TLM first
    # Each of these learns from monolingual text. Together they get half of the updates.
    back_translation: bool = False  # on the fly
    rounds: Natural = 0  # of offline back-translation, each a further stage of training
    copied: bool = False  # sentences as their own translations
    denoising: bool = False

    def corpora(self, source: Source, cache: Cache) -> Corpora:
        corpora = source.corpora(cache)
        return corpora if self.monolingual else replace(corpora, monolingual={})

    def text_files(self, corpora: Corpora, language: str) -> tuple[Path, ...]:
        return parallel_and_monolingual("supervised", corpora, language)

    def plan(self, job: Job) -> Plan:
        wiring = Wiring(job, self, dropout=DROPOUT)
        real = wiring.real(job.parallel)
        start = (
            wiring.pretraining(self, PRETRAINING_SHARE, real) if self.pretrain or self.pretrained else None
        )
        share = LENGTH / (1 + self.rounds)
        stage = _supervised(
            wiring.translation("supervised", self, self._objectives(False), share, real, start)
        )
        for number in range(1, self.rounds + 1):
            pairs = real + wiring.synthetic(stage, self.training)
            stage = _supervised(
                wiring.translation(f"supervised.{number}", self, self._objectives(True), share, pairs, stage)
            )
        return Plan(stage)

    def _objectives(self, offline: bool) -> Overrides:
        chosen = {"synthetic_share": offline, "copied_share": self.copied, "denoising_share": self.denoising}
        count = sum(chosen.values()) + self.back_translation
        if not count:
            return SUPERVISED
        # A new model's back-translations are noise, so it has the real pairs alone at first.
        parallel = [(0.2, 1), (0.3, 0.5)] if self.back_translation and not offline else [(0, 0.5)]
        shares = {name: [(0, used / count)] for name, used in chosen.items()}
        return SUPERVISED | shares | {"parallel_share": parallel}


@dataclass(frozen=True)
class Pivot(Translating, Pretrains):
    def corpora(self, source: Source, cache: Cache) -> Corpora:
        return source.through_pivot(cache)

    def text_files(self, corpora: Corpora, language: str) -> tuple[Path, ...]:
        return tuple(files[language] for files in (*corpora.legs, corpora.monolingual) if language in files)

    def plan(self, job: Job) -> Plan:
        wiring, excluded = Wiring(job, self), job.corpora.references(*job.texts)
        legs = {
            "-".join(files): (ParallelText(files, excluded, job.texts), list(permutations(files, 2)))
            for files in job.corpora.legs
        }
        pairs = {name: wiring.real(text, directions) for name, (text, directions) in legs.items()}
        start = wiring.pretraining(self, PRETRAINING_SHARE, sum(pairs.values(), ()))
        models = [
            wiring.translation(f"supervised.{name}", self, SUPERVISED, 0.5, pairs[name], start, directions)
            for name, (_, directions) in legs.items()
        ]
        return Plan(PivotModel(*models))


def _supervised(stage: Translation) -> Translation:
    return replace(stage, select_on_references=True)
