"""Minimum error rate training of a model: decoding and optimising in turn."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from unmt.data.numbering import look_up
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.decoder import Search, Translations, decode
from unmt.smt.mert import Pool, bleu, bleu_statistics, optimize
from unmt.smt.model import PhraseModel


def _pool(translations: Translations, references: WordCorpus) -> Pool:
    ids = look_up(references.index, translations.words)
    hypotheses = Ragged(ids[translations.tokens.values], translations.tokens.offsets)
    owners = np.repeat(np.arange(len(translations)), np.diff(translations.offsets))
    return Pool(owners, translations.features, bleu_statistics(hypotheses, references.sentences, owners))


def tune(
    model: PhraseModel,
    sources: WordCorpus,
    references: WordCorpus,
    search: Search,
    rng: np.random.Generator,
    iterations: int = 5,
    nbest: int = 100,
) -> PhraseModel:
    """Decode, add the n-best lists to a pool, optimise on the pool, and repeat. Returns the best model decoded."""
    tunable = np.arange(len(model.weights)) != model.groups["unknown"].start
    pool, tried = None, []
    for iteration in tqdm(range(iterations + 1), desc="MERT", leave=False, disable=None):
        translations = decode(model, sources, search, nbest if iteration < iterations else 1)
        found = _pool(translations, references)
        tried.append((float(bleu(found.statistics[translations.offsets[:-1]].sum(axis=0))), model))
        if iteration < iterations:
            found = replace(found, features=found.features[:, tunable])
            pool = found if pool is None else pool.merged(found)
            weights = model.weights.copy()
            weights[tunable] = optimize(pool, weights[tunable], rng)
            model = model.reweighted(weights)
    return max(tried, key=lambda entry: entry[0])[1]
