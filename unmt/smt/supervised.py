"""Phrase-based models from parallel sentences, by the steps of Moses' training and with its features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.smt.alignment import align
from unmt.smt.decoder import Search
from unmt.smt.lexical import conditional, lexical_weights, link_counts
from unmt.smt.lm import LanguageModel
from unmt.smt.model import DistortionLimit, PhraseModel, weight_vector
from unmt.smt.phrase_counts import PhraseCounts
from unmt.smt.phrase_table import PhraseTable
from unmt.smt.scoring import kneser_ney, reordering
from unmt.smt.tuning import tune
from unmt.threads import thread_map

TUNING_SEARCH = Search(beam=30)


@dataclass(frozen=True)
class SupervisedSettings:
    max_sentence_length: Count = 80  # longer pairs are left out, as alignment is quadratic in length
    max_phrase_length: Count = 5
    distortion_limit: DistortionLimit = 6
    tuning_iterations: Natural = 5  # of MERT, if there is a validation set
    shard: Count = 500_000  # sentence pairs aligned at a time, at most
    max_phrase_pairs: Count = 50_000_000  # beyond this the rarest are dropped


def usable_rows(corpora: tuple[WordCorpus, WordCorpus], longest: int) -> NDArray[np.int64]:
    a, b = (corpus.sentences.lengths for corpus in corpora)
    return np.flatnonzero((np.minimum(a, b) > 0) & (np.maximum(a, b) <= longest))


def _checked_rows(corpora: tuple[WordCorpus, WordCorpus], longest: int, name: str) -> NDArray[np.int64]:
    a, b = (len(corpus.sentences) for corpus in corpora)
    if a != b:
        raise UserError(f"the {name} text has {a} sentences on one side and {b} on the other")
    if not len(rows := usable_rows(corpora, longest)):
        raise UserError(f"the {name} text has no pair with 1 to max_sentence_length={longest} words a side")
    return rows


def _count(
    corpora: tuple[WordCorpus, WordCorpus], rows: NDArray[np.int64], settings: SupervisedSettings
) -> tuple[PhraseCounts, csr_array]:
    """Phrase pairs and word links. Every shard is spread over the whole corpus, so none has a subject to itself."""
    (a, b), shards = corpora, -(-len(rows) // settings.shard)
    pairs, links = None, csr_array((len(a.words) + 1, len(b.words) + 1))
    for shard in range(shards):
        text = align(a.sentences.take(rows[shard::shards]), b.sentences.take(rows[shard::shards]))
        links += link_counts(text, len(a.words), len(b.words))
        found = PhraseCounts.extract(text, settings.max_phrase_length)
        pairs = (pairs + found if pairs else found).most_common(settings.max_phrase_pairs)
        del found
    assert pairs
    return pairs, links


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
    rows = _checked_rows(corpora, settings.max_sentence_length, "parallel")
    held_out = []
    if validation:
        usable = _checked_rows(validation, settings.max_sentence_length, "validation")
        held_out = [WordCorpus(corpus.words, corpus.sentences.take(usable)) for corpus in validation]
    pairs, links = _count(corpora, rows, settings)
    phrases, word_counts, counts = pairs.phrases, (links, links.T), pairs.counts

    def score(side: int) -> list[NDArray[np.float32]]:
        probabilities = kneser_ney(counts, pairs.ids[side], pairs.ids[1 - side])
        lexical = lexical_weights(conditional(word_counts[side]), phrases[side], phrases[1 - side])
        return [np.log(probabilities, dtype=np.float32), lexical]

    scores = list(thread_map(score, (0, 1)))

    def build(side: int) -> PhraseModel:
        columns = np.column_stack(scores[1 - side] + scores[side])
        orders = reordering(pairs.orientations[:, side])[0]
        table = PhraseTable.build(phrases[side], phrases[1 - side], columns, orders)
        words = corpora[side].words, corpora[1 - side].words
        return PhraseModel(*words, table, lms[1 - side], weight_vector(table), settings.distortion_limit)

    forward, backward = thread_map(build, (0, 1))
    if held_out:
        rng, iterations = np.random.default_rng(seed), settings.tuning_iterations
        forward = tune(forward, held_out[0], held_out[1], TUNING_SEARCH, rng, iterations)
        backward = tune(backward, held_out[1], held_out[0], TUNING_SEARCH, rng, iterations)
    return forward, backward
