"""Skip-gram (Mikolov et al. 2013) and fastText (Bojanowski et al. 2017) vectors, trained by gensim.

Frequent bigrams and trigrams get vectors in the same space by predicting the words around them (Artetxe et
al. 2018b). There they train alongside the words without affecting them. Here they train afterwards against
the finished output weights, on a bounded sample of their contexts.

One thread trains a language, as gensim's threads race and the result would differ from run to run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from unmt.data.words import WordCorpus
from unmt.embeddings.contexts import BOUNDARY
from unmt.embeddings.phrases import Inventory, Phrases
from unmt.embeddings.retrieval import Matrix
from unmt.embeddings.vectors import Vectors
from unmt.errors import UserError
from unmt.extras import require
from unmt.options import Count, Natural, Probability

LONGEST = 10_000  # gensim ignores the rest of a longer sentence
SUBWORD_BUCKETS = 10  # for each word; fastText's fixed two million would take 800 MB at 100 dimensions
CONTEXTS = 300  # that a phrase predicts in an epoch, at most


@dataclass(frozen=True)
class VectorSettings:
    method: Literal["skipgram", "fasttext"] = "skipgram"  # fastText adds character n-grams of 3 to 6
    dimension: Count = 100
    window: Count = 5
    negatives: Count = 5
    epochs: Count = 5
    subsample: Probability = 1e-4  # words above about this frequency are skipped at random; 0 keeps them all
    min_count: Count = 5
    words: Count = 20_000  # this many of the most frequent, or all there are
    bigrams: Natural = 5_000
    trigrams: Natural = 2_500  # of those that start with one of the bigrams


@dataclass(frozen=True)
class _Sentences:
    """Token lists that gensim can go through once an epoch."""

    corpus: WordCorpus

    def __iter__(self) -> Iterator[list[str]]:
        words, values = np.array(self.corpus.words, object), self.corpus.sentences.values
        spans = pairwise(self.corpus.sentences.offsets.tolist())
        for start, end in tqdm(spans, "word vectors", len(self.corpus.sentences), leave=False, disable=None):
            for at in range(start, end, LONGEST):
                yield words[values[at : min(at + LONGEST, end)]].tolist()


def _vocabulary(corpus: WordCorpus, settings: VectorSettings) -> dict[str, int]:
    frequent = np.argsort(-corpus.counts, kind="stable")[: settings.words]
    counts = {
        corpus.words[i]: int(corpus.counts[i]) for i in frequent if corpus.counts[i] >= settings.min_count
    }
    if not counts:
        raise UserError(
            f"too little text for vectors: no word occurs vectors.min_count={settings.min_count} times"
        )
    return counts


def train_word_vectors(corpus: WordCorpus, settings: VectorSettings, seed: int) -> Vectors:
    """Vectors for the most frequent words alone."""
    counts = _vocabulary(corpus, settings)
    return Vectors(list(counts), _train_words(corpus, counts, settings, seed).wv[list(counts)])


def train_vectors(corpus: WordCorpus, settings: VectorSettings, seed: int) -> Vectors:
    """Vectors for the most frequent words, then bigrams, then trigrams."""
    counts = _vocabulary(corpus, settings)
    model = _train_words(corpus, counts, settings, seed)

    limits = [len(counts), settings.bigrams, settings.trigrams]
    inventory = Inventory.collect(corpus, np.arange(len(corpus.words), dtype=np.int32), limits)
    longer = np.flatnonzero(inventory.forms.widths > 1)
    names = [inventory.forms.names[i] for i in longer]
    phrases = Phrases(names, inventory.forms.starts.take(longer), inventory.forms.widths[longer])
    phrase_matrix = _train_phrases(model, corpus.words, inventory.stream, phrases, seed)
    return Vectors([*counts, *names], np.concatenate([model.wv[list(counts)], phrase_matrix]))


def _train_words(corpus: WordCorpus, counts: dict[str, int], settings: VectorSettings, seed: int) -> Any:
    require("vectors", "training word vectors")
    from gensim.models import FastText, Word2Vec

    options = {
        "sg": 1,
        "vector_size": settings.dimension,
        "window": settings.window,
        "negative": settings.negatives,
        "sample": settings.subsample,
        "min_count": 1,
        "workers": 1,
        "seed": seed,
    }
    if settings.method == "fasttext":
        model = FastText(bucket=SUBWORD_BUCKETS * len(counts), **options)
    else:
        model = Word2Vec(**options)
    model.build_vocab_from_freq(counts)
    model.train(_Sentences(corpus), total_words=len(corpus.sentences.values), epochs=settings.epochs)
    return model


def _train_phrases(
    model: Any, words: list[str], stream: NDArray[np.int32], phrases: Phrases, seed: int
) -> Matrix:
    """A phrase is a document made of its contexts, which gensim's PV-DBOW step makes its vector predict."""
    from gensim.models.doc2vec import Doc2Vec, train_document_dbow

    documents = Doc2Vec(dm=0, vector_size=model.vector_size, negative=model.negative, sample=0, seed=seed)
    known = documents.wv.key_to_index = model.wv.key_to_index
    documents.syn1neg, documents.cum_table = model.syn1neg, model.cum_table
    matrix = np.zeros((len(phrases.names), model.vector_size), np.float32)
    frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
    work = np.zeros(model.vector_size, np.float32)  # given none, gensim writes to a buffer that it has freed

    survival = [model.wv.get_vecattr(word, "sample_int") / 2**32 if word in known else 0 for word in words]
    chances = np.array([*survival, 1], np.float32)[stream]  # the last is BOUNDARY's
    names, rng = np.array(words, object), np.random.default_rng(seed)
    rates = np.linspace(model.alpha, 0, model.epochs, endpoint=False)
    for rate in tqdm(rates, "phrase vectors", leave=False, disable=None):
        survives = rng.random(len(stream), np.float32) < chances
        for row, context in enumerate(_sample_contexts(phrases, stream, survives, model.window, rng)):
            train_document_dbow(
                documents, names[context].tolist(), [row], rate, work, doctag_vectors=matrix, **frozen
            )
    return matrix


def _sample_contexts(
    phrases: Phrases, stream: NDArray, survives: NDArray[np.bool_], window: int, rng: np.random.Generator
) -> Iterator[NDArray[np.int32]]:
    """For each phrase, words around it as word2vec sees them: subsampled, and nearer ones more often."""
    survivors, up_to = stream[survives], np.cumsum(survives, dtype=np.int32)
    sentence_ids = np.cumsum(survivors == BOUNDARY, dtype=np.int32)
    for starts, width in zip(phrases.starts, phrases.widths, strict=True):
        draws = rng.random((4, min(CONTEXTS, len(starts) * (window + 1))))
        at, after = starts[(draws[0] * len(starts)).astype(int)], draws[1] < 0.5
        previous = up_to[at + after * width - 1] - 1  # the last survivor before the phrase's start or end
        skipped = (draws[2:].min(axis=0) * window).astype(int)
        places = np.where(after, previous + 1 + skipped, previous - skipped).clip(0, len(survivors) - 1)
        context = survivors[places[sentence_ids[places] == sentence_ids[previous]]]
        yield context[context != BOUNDARY]
