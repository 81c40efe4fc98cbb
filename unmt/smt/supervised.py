"""Phrase-based models from parallel sentences, by the steps of Moses' training and with its features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.smt.alignment import align
from unmt.smt.decoder import Search
from unmt.smt.lexical import conditional, lexical_weights, link_counts
from unmt.smt.lm import LanguageModel
from unmt.smt.model import DistortionLimit, PhraseModel, weight_vector
from unmt.smt.phrase_table import PhraseTable
from unmt.smt.scoring import PhrasePairs, kneser_ney
from unmt.smt.threads import thread_map
from unmt.smt.tuning import tune

TUNING_SEARCH = Search(beam=30)


@dataclass(frozen=True)
class SupervisedSettings:
    max_sentence_length: Count = 80  # longer pairs are left out, as alignment is quadratic in length
    max_phrase_length: Count = 5
    distortion_limit: DistortionLimit = 6
    tuning_iterations: Natural = 5  # of MERT, if there is a validation set


def _usable(corpora: tuple[WordCorpus, WordCorpus], longest: int, name: str) -> list[WordCorpus]:
    a, b = (corpus.sentences.lengths for corpus in corpora)
    if len(a) != len(b):
        raise UserError(f"the {name} text has {len(a)} sentences on one side and {len(b)} on the other")
    rows = np.flatnonzero((np.minimum(a, b) > 0) & (np.maximum(a, b) <= longest))
    if not len(rows):
        raise UserError(f"the {name} text has no pair with 1 to max_sentence_length={longest} words a side")
    return [WordCorpus(corpus.words, corpus.sentences.take(rows)) for corpus in corpora]


def train_supervised(
    corpora: tuple[WordCorpus, WordCorpus],
    lms: tuple[LanguageModel, LanguageModel],
    settings: SupervisedSettings,
    seed: int = 0,
    validation: tuple[WordCorpus, WordCorpus] | None = None,
) -> tuple[PhraseModel, PhraseModel]:
    """The models a -> b and b -> a. Every argument that is a pair is in the order (a, b).

    A table's columns are p(source | target), lex(source | target), p(target | source), lex(target | source).
    """
    a, b = _usable(corpora, settings.max_sentence_length, "parallel")
    held_out = _usable(validation, settings.max_sentence_length, "validation") if validation else None
    text = align(a.sentences, b.sentences)
    pairs = PhrasePairs.extract(text, settings.max_phrase_length)
    links = link_counts(text, len(a.words), len(b.words))
    phrases = pairs.source.words(pairs.example), pairs.target.words(pairs.example)
    views, word_counts, counts = (pairs, pairs.reversed()), (links, links.T), pairs.counts()

    def score(side: int) -> list[NDArray[np.float32]]:
        probabilities = kneser_ney(counts, views[side].source_ids, views[side].target_ids)
        lexical = lexical_weights(conditional(word_counts[side]), phrases[side], phrases[1 - side])
        return [np.log(probabilities, dtype=np.float32), lexical]

    scores = list(thread_map(score, (0, 1)))

    def build(side: int) -> PhraseModel:
        columns = np.column_stack(scores[1 - side] + scores[side])
        table = PhraseTable.build(phrases[side], phrases[1 - side], columns, views[side].reordering()[0])
        words = corpora[side].words, corpora[1 - side].words
        return PhraseModel(*words, table, lms[1 - side], weight_vector(table), settings.distortion_limit)

    forward, backward = thread_map(build, (0, 1))
    if held_out:
        rng, iterations = np.random.default_rng(seed), settings.tuning_iterations
        forward = tune(forward, held_out[0], held_out[1], TUNING_SEARCH, rng, iterations)
        backward = tune(backward, held_out[1], held_out[0], TUNING_SEARCH, rng, iterations)
    return forward, backward
