import numpy as np
import pytest
from scipy.sparse import csr_array

from unmt.data.ragged import Ragged
from unmt.smt.lexical import conditional, lexical_weights, link_counts
from unmt.smt.scoring import PhrasePairs, discounted, kneser_ney
from unmt.smt.symmetrization import AlignedText


@pytest.fixture
def text():
    """a b / x y, crossed; a b / x z y, in order with z unlinked."""
    source, target = Ragged.from_rows([[0, 1], [0, 1]]), Ragged.from_rows([[0, 1], [0, 2, 1]])
    return AlignedText(source, target, np.arange(4), np.array([1, 0, 2, 4]))


def test_discounted_probabilities_sum_to_one_and_fall_back_on_the_prior():
    rng = np.random.default_rng(0)
    counts, prior = rng.poisson(0.7, (6, 9)), rng.dirichlet(np.ones(9), 6)
    counts[0] = 0
    probabilities = discounted(counts.ravel(), np.arange(54) // 9, prior.ravel(), 0.7, 1).reshape(6, 9)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities[0] == pytest.approx(prior[0])


def test_kneser_ney_sums_to_one_and_trusts_frequent_pairs_more():
    counts = np.array([1, 1, 2, 7, 1, 50, 1, 1])
    given, produced = np.array([0, 0, 0, 0, 1, 2, 3, 3]), np.array([0, 1, 2, 3, 0, 0, 1, 2])
    probabilities = kneser_ney(counts, given, produced)
    assert probabilities[:4].sum() == pytest.approx(1)  # phrase 0 has met every partner
    assert probabilities[4] < 0.8 < 0.95 < probabilities[5] < 1


def test_pairs_are_distinct_and_counted(text):
    twice = AlignedText(
        Ragged.concatenate([text.source] * 2),
        Ragged.concatenate([text.target] * 2),
        np.concatenate([text.source_links, text.source_links + 4]),
        np.concatenate([text.target_links, text.target_links + 5]),
    )
    pairs = PhrasePairs.extract(twice, 3)
    sources, targets = pairs.source.words(pairs.example), pairs.target.words(pairs.example)
    assert len({(tuple(s), tuple(t)) for s, t in zip(sources, targets, strict=True)}) == len(sources) == 8
    assert pairs.counts().tolist() == [2] * 8


def test_reordering_probabilities_sum_to_one_in_both_directions(text):
    pairs = PhrasePairs.extract(text, 3)
    for view in pairs, pairs.reversed():
        assert np.exp(np.vstack(view.reordering())).reshape(-1, 3).sum(axis=1) == pytest.approx(1)


def test_word_probabilities_include_the_empty_word(text):
    expected = [[0.5, 0.5, 0, 0], [0.5, 0.5, 0, 0], [0, 0, 1, 0]]
    assert conditional(link_counts(text, 2, 3)).toarray().tolist() == expected


def test_lexical_weights_equal_their_definition():
    rng = np.random.default_rng(0)
    table = rng.random((8, 8)) * (rng.random((8, 8)) < 0.4)
    given, produced = (
        Ragged.from_rows(rng.integers(7, size=n).tolist() for n in rng.integers(4, size=50)) for _ in range(2)
    )
    expected = [
        sum(np.log(max(0.01, *table[[*s, -1], word])) for word in t)
        for s, t in zip(given, produced, strict=True)
    ]
    assert lexical_weights(csr_array(table), given, produced, 0.01) == pytest.approx(expected, abs=1e-4)
