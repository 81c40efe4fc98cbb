"""`system=hybrid`: a network that learns from the unsupervised phrase-based model, and then works with it."""

from dataclasses import dataclass

from unmt.recipes.base import Job, Plan
from unmt.recipes.objectives import ITERATIVE_HYBRID, PLAIN_HYBRID
from unmt.recipes.phrase_based import Usmt
from unmt.recipes.wiring import Translating, Wiring
from unmt.stages.assembly import HybridModel


@dataclass(frozen=True)
class Hybrid(Usmt, Translating):
    iterative: bool = True  # false trains data.src to data.tgt alone, on the phrase-based model's text
    rerank: bool = True  # choose among both models' translations; false takes the network's

    def plan(self, job: Job) -> Plan:
        usmt, wiring = super().plan(job), Wiring(job, self)
        directions = wiring.both_ways if self.iterative else [job.direction]
        pairs = wiring.synthetic(usmt.model, self.training, directions) + wiring.real(
            job.real_pairs, directions
        )
        planned, share = (ITERATIVE_HYBRID, 1.0) if self.iterative else (PLAIN_HYBRID, 0.5)
        network = wiring.translation("nmt", self, planned, share, pairs, directions=directions)
        return Plan(HybridModel(network, usmt.model, job.texts, self.rerank), usmt.lexicons)
