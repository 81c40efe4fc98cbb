from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from unmt.corpora.demo import generate
from unmt.data.words import WordCorpus
from unmt.embeddings.retrieval import unit_rows
from unmt.embeddings.skipgram import VectorSettings, train_vectors
from unmt.errors import UserError

pytest.importorskip("gensim")

SMALL = VectorSettings(dimension=12, window=2, epochs=3, subsample=0, bigrams=40, trigrams=40)


def nearest_word(vectors, phrase):
    words = vectors.single_words()
    ranking = np.argsort(-unit_rows(words.matrix) @ vectors.matrix[vectors.index[phrase]])
    return next(words.phrases[i] for i in ranking if words.phrases[i] != phrase)


@pytest.fixture(scope="module")
def corpus():
    """Each group of synonyms stands between words of its own."""
    rng = np.random.default_rng(0)
    groups = [["dog", "hound"], ["apple", "red fruit"], ["car", "big red box"]]

    def around(group):
        return " ".join(f"{'xyz'[group]}{i}" for i in rng.integers(8, size=2))

    return WordCorpus.from_lines(
        f"{around(g)} {rng.choice(groups[g])} {around(g)}" for g in rng.integers(3, size=1500)
    )


@pytest.mark.parametrize("method", ["skipgram", "fasttext"])
def test_words_and_phrases_in_like_contexts_are_neighbours(corpus, method):
    vectors = train_vectors(corpus, replace(SMALL, method=method), seed=1)
    assert nearest_word(vectors, "dog") == "hound"
    assert nearest_word(vectors, "red fruit") == "apple"
    assert nearest_word(vectors, "big red box") == "car"


def test_the_seed_decides_and_phrases_leave_the_words_alone(corpus):
    settings = replace(SMALL, epochs=1, subsample=0.01)
    first, again, other = (train_vectors(corpus, settings, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.matrix, again.matrix)
    assert not np.allclose(first.matrix, other.matrix)
    words = train_vectors(corpus, replace(settings, bigrams=0), seed=1)
    np.testing.assert_array_equal(words.matrix, first.single_words().matrix)


def test_tiny_corpora():
    tiny = WordCorpus.from_lines(["b a", "", "a"])
    assert train_vectors(tiny, VectorSettings(min_count=1), seed=1).phrases == ["a", "b"]
    with pytest.raises(UserError, match="min_count=5"):
        train_vectors(tiny, VectorSettings(), seed=1)


def test_languages_trained_side_by_side_get_the_vectors_they_get_alone():
    corpora = [WordCorpus.from_lines(lines) for lines in generate(1500, 0).values()]
    train = partial(train_vectors, settings=VectorSettings(dimension=16), seed=1)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(train, corpora))
    for corpus, vectors in zip(corpora, together, strict=True):
        assert np.array_equal(vectors.matrix, train(corpus).matrix)
