"""One round of unsupervised phrase-based training: back-translate, re-estimate both tables, set the weights."""

from dataclasses import dataclass, replace

import numpy as np

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.embeddings.phrases import length_ratio
from unmt.options import Count, Natural
from unmt.smt.decoder import NARROW, decode
from unmt.smt.induction import fit_length
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.refinement import SyntheticText, refine_tables

Models = tuple[PhraseModel, PhraseModel]


@dataclass(frozen=True)
class RefinementSettings:
    rounds: Natural = 4
    sentences: Count = 60_000  # of each language, back-translated in each round
    max_sentence_length: Count = 50  # longer ones are not back-translated
    max_phrase_length: Count = 3
    distortion_limit: Natural = 4


def refine(
    models: Models,
    induced: Models,
    corpora: tuple[WordCorpus, WordCorpus],
    settings: RefinementSettings,
    number: int,
    seed: int,
) -> Models:
    """Round `number`, from 1: the models (a -> b, b -> a) that follow `models`. `induced` are the first ones."""
    rng = np.random.default_rng([seed, number])
    sides = []
    for model, corpus in zip(models, corpora, strict=True):
        lengths = corpus.sentences.lengths
        rows = rng.permutation(np.flatnonzero((lengths > 0) & (lengths <= settings.max_sentence_length)))
        real = corpus.sentences.take(rows[: settings.sentences])
        output = decode(model, WordCorpus(corpus.words, real), NARROW).tokens
        output = Ragged(np.minimum(output.values, len(model.target_words)), output.offsets)
        rows = np.flatnonzero(output.lengths)
        sides.append((real.take(rows), output.take(rows)))
    (real_a, made_b), (real_b, made_a) = sides
    synthetic = SyntheticText(
        Ragged.concatenate([real_a, made_a]), Ragged.concatenate([made_b, real_b]), len(real_a)
    )
    result = []
    for side, table in enumerate(refine_tables(synthetic, induced, settings.max_phrase_length)):
        weights = weight_vector(table, table=(0.2, 0.2, 0.2, 0.2, 0.5), phrase_penalty=0)
        model = replace(
            models[side], table=table, weights=weights, distortion_limit=settings.distortion_limit
        )
        result.append(fit_length(model, corpora[side], length_ratio(corpora[side], corpora[1 - side])))
    return result[0], result[1]
