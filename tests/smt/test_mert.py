from itertools import combinations

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from unmt.data.ragged import Ragged
from unmt.smt.mert import Pool, bleu, bleu_statistics, line_search, optimize


def random_sentences(rng, count, shortest=0):
    return Ragged.from_rows(rng.integers(3, size=n).tolist() for n in rng.integers(shortest, 12, count))


def random_pool(rng, sentences, size):
    owners = np.repeat(np.arange(sentences), size)
    statistics = bleu_statistics(
        random_sentences(rng, len(owners)), random_sentences(rng, sentences, 4), owners
    )
    features = np.column_stack([rng.normal(size=(len(owners), 2)), rng.integers(3, size=len(owners))])
    return Pool(owners, features, statistics)


def pool_bleu(pool, weights):
    scores = (pool.features @ weights).reshape(pool.owners[-1] + 1, -1)
    return bleu(pool.statistics[scores.argmax(axis=1) + scores.shape[1] * np.arange(len(scores))].sum(axis=0))


def test_bleu_equals_sacrebleu():
    rng = np.random.default_rng(0)
    sides = random_sentences(rng, 300), random_sentences(rng, 300, 2)
    total = bleu_statistics(*sides, np.arange(300)).sum(axis=0)
    hypotheses, references = ([" ".join(map(str, row)) for row in side] for side in sides)
    expected = BLEU(tokenize="none").corpus_score(hypotheses, [references])
    assert total.tolist() == [*expected.counts, *expected.totals, expected.ref_len]
    assert 100 * bleu(total) == pytest.approx(expected.score, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_line_search_finds_the_brute_force_optimum(seed):
    rng = np.random.default_rng(seed)
    pool, weights = random_pool(rng, 6, 5), rng.normal(size=3)
    direction = np.eye(3)[2] if seed % 2 else rng.normal(size=3)  # the axis has parallel lines
    scores, slopes = pool.features @ weights, pool.features @ direction
    crossings = np.sort(
        [
            (scores[a] - scores[b]) / (slopes[b] - slopes[a])
            for a, b in combinations(range(30), 2)
            if slopes[a] != slopes[b]
        ]
    )
    steps = [crossings[0] - 1, *(crossings[1:] + crossings[:-1]) / 2, crossings[-1] + 1]
    step, value = line_search(pool, scores, slopes)
    assert value == pytest.approx(max(pool_bleu(pool, weights + s * direction) for s in steps))
    assert value == pytest.approx(pool_bleu(pool, weights + step * direction))


def test_optimize_finds_the_feature_that_tells_quality_and_leaves_constant_ones():
    rng = np.random.default_rng(0)
    pool = random_pool(rng, 100, 20)
    pool.features[:, 0] = 10 * bleu(pool.statistics)
    pool.features[:, 2] = pool.owners
    start = np.array([-0.1, 1.0, 0.0])
    weights = optimize(pool, start, rng)
    assert pool_bleu(pool, weights) > 0.95 * pool_bleu(pool, np.eye(3)[0]) > 2 * pool_bleu(pool, start)
    assert weights[2] == 0


def test_merging_keeps_each_candidate_once():
    rng = np.random.default_rng(0)
    one, other = random_pool(rng, 4, 3), random_pool(rng, 4, 2)
    assert one.merged(other).merged(one).owners.tolist() == np.repeat(np.arange(4), 5).tolist()


def test_working_in_blocks_changes_nothing(monkeypatch):
    def arrays():
        rng = np.random.default_rng(0)
        one = random_pool(rng, 7, 3)
        pool = one.merged(random_pool(rng, 7, 4)).merged(one)
        return pool.owners, pool.features, pool.statistics, pool.columns

    whole = arrays()
    monkeypatch.setattr("unmt.smt.mert.BLOCK", 5)
    monkeypatch.setattr("unmt.smt.mert.SENTENCES", 2)
    for found, expected in zip(arrays(), whole, strict=True):
        np.testing.assert_array_equal(found, expected)
