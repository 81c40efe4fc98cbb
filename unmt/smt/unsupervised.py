"""One round of unsupervised phrase-based training: back-translate, re-estimate both tables, set the weights.

Unlike Artetxe et al. (2018), we tune only the word penalty unless asked for more. MERT on synthetic pairs
learns to undo the opposite model's habits, and on real text its weights do worse than fixed ones.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from unmt.data.words import WordCorpus
from unmt.embeddings.phrases import length_ratio
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.smt.back_translation import back_translate
from unmt.smt.decoder import NARROW, decode
from unmt.smt.induction import fit_length
from unmt.smt.lm import estimate
from unmt.smt.model import DistortionLimit, PhraseModel, weight_vector
from unmt.smt.real_pairs import RealPairs
from unmt.smt.refinement import refine_tables
from unmt.smt.tuning import tune
from unmt.threads import thread_map

Models = tuple[PhraseModel, PhraseModel]

WEIGHTS: dict[str, ArrayLike] = {
    "table": (0.25, 0.15, 0.2, 0.15, 0.6),
    "lm": 0.5,
    "phrase_penalty": 0.1,
    "reordering": 0.2,
}
_HELD_OUT_SHARE = 10  # at most one sentence in so many
_NBEST = 30
_MERT_SHARE = 0.4  # how far the weights move towards MERT's


@dataclass(frozen=True)
class RefinementSettings:
    rounds: Natural = 4
    sentences: Count = 80_000  # of each language, drawn afresh and back-translated in each round
    max_sentence_length: Count = 40  # longer ones are not back-translated
    max_phrase_length: Count = 3
    distortion_limit: DistortionLimit = 4
    tuning_sentences: Count = 400  # of each language, held out of a round's tables to set its weights
    tuning_iterations: Natural = 0  # of MERT on synthetic pairs; 0 sets the word penalty alone


def _draw(corpus: WordCorpus, settings: RefinementSettings, rng: np.random.Generator) -> list[WordCorpus]:
    """Sentences to hold out, and others to back-translate."""
    lengths, longest = corpus.sentences.lengths, settings.max_sentence_length
    rows = rng.permutation(np.flatnonzero((lengths > 0) & (lengths <= longest)))
    if len(rows) < _HELD_OUT_SHARE:
        raise UserError(
            f"a corpus has {len(rows)} sentences of at most max_sentence_length={longest} words, and "
            f"back-translation needs {_HELD_OUT_SHARE}; raise that setting, or put one sentence on each line"
        )
    held = min(settings.tuning_sentences, len(rows) // _HELD_OUT_SHARE)
    parts = rows[:held], rows[held : held + settings.sentences]
    return [WordCorpus(corpus.words, corpus.sentences.take(part)) for part in parts]


def _tune_on_synthetic(
    model: PhraseModel,
    opposite: PhraseModel,
    held_out: WordCorpus,
    sample: WordCorpus,
    iterations: int,
    rng: np.random.Generator,
) -> PhraseModel:
    """MERT towards recovering real target sentences from the opposite model's translations of them."""
    # The real language model knows the held-out sentences by heart, which would inflate its weight.
    blind = replace(model, lm=estimate(sample, model.lm.order, prune=()))
    tuned = tune(blind, decode(opposite, held_out, NARROW).best(), held_out, NARROW, rng, iterations, _NBEST)
    return replace(model, weights=model.weights + _MERT_SHARE * (tuned.weights - model.weights))


def refine(
    models: Models,
    induced: Models,
    corpora: tuple[WordCorpus, WordCorpus],
    settings: RefinementSettings,
    number: int,
    seed: int,
    real: RealPairs | None = None,
) -> Models:
    """Round `number`, from 1: the models (a -> b, b -> a) that follow `models`.

    `induced` are the first models, the same in every round. All number their words as the corpora (a, b) do.
    """
    rng = np.random.default_rng([seed, number])
    held_out, samples = zip(*(_draw(corpus, settings, rng) for corpus in corpora), strict=True)
    tables = refine_tables(
        back_translate(models, samples[0], samples[1], real), induced, settings.max_phrase_length
    )

    def with_length(model: PhraseModel, side: int) -> PhraseModel:
        return fit_length(model, held_out[side], length_ratio(corpora[side], corpora[1 - side]))

    def build(side: int) -> PhraseModel:
        table, limit = tables[side], settings.distortion_limit
        model = replace(
            models[side], table=table, weights=weight_vector(table, **WEIGHTS), distortion_limit=limit
        )
        return with_length(model, side)

    forward, backward = thread_map(build, (0, 1))
    refined = forward, backward
    if not settings.tuning_iterations:
        return refined

    def retune(side: int) -> PhraseModel:
        targets = held_out[1 - side], samples[1 - side]
        model = _tune_on_synthetic(
            refined[side], refined[1 - side], *targets, settings.tuning_iterations, rng
        )
        return with_length(model, side)

    return retune(0), retune(1)
