import numpy as np
import pytest

from unmt.embeddings.vectors import Vectors
from unmt.encoders import mining
from unmt.encoders.mining import mine
from unmt.encoders.word_pairs import likely_pairs
from unmt.errors import UserError

pytest.importorskip("faiss")

SIZE = 600


def haystack(hidden, noise=0.4):
    """The first `hidden` sentences of each side are translations. Each language has its own offset and script."""
    rng = np.random.default_rng(0)
    meanings = rng.standard_normal((2, SIZE, 48))
    meanings[1, :hidden] = meanings[0, :hidden]
    vectors = meanings + noise * rng.standard_normal(meanings.shape) + 2 * rng.standard_normal((2, 1, 48))
    texts = [
        ["".join(map(chr, row)) for row in first + rng.integers(20, size=(SIZE, 12))] for first in (97, 945)
    ]
    return vectors.astype(np.float32), texts


@pytest.mark.parametrize("exact_up_to", [0, SIZE])
@pytest.mark.parametrize("hidden", [40, 300, SIZE])
def test_the_threshold_follows_how_much_is_parallel(hidden, exact_up_to, monkeypatch):
    monkeypatch.setattr(mining, "EXACT_UP_TO", exact_up_to)
    (rows, columns), scores, threshold = mine(*haystack(hidden))
    right = np.sum((rows == columns) & (rows < hidden))
    assert right > 0.9 * hidden and right > 0.7 * len(rows)
    assert len(set(rows)) == len(set(columns)) == len(rows)
    assert (np.diff(scores) <= 0).all() and scores[-1] >= threshold


def test_unrelated_texts_give_next_to_nothing_unless_a_threshold_is_forced():
    assert len(mine(*haystack(0)).scores) < 0.02 * SIZE
    assert len(mine(*haystack(0), threshold=1.0).scores) > 0.3 * SIZE


def test_a_sentence_that_both_texts_hold_is_no_translation():
    vectors, texts = haystack(40)
    texts[1][7] = texts[0][7].upper()
    found = mine(vectors, texts).pairs.T.tolist()
    assert [6, 6] in found and [7, 7] not in found


def test_texts_of_copies_alone_give_no_pair_and_too_short_ones_an_error():
    vectors, texts = haystack(SIZE)
    assert all(i != j for i, j in mine(vectors, [texts[0], texts[0]]).pairs.T)
    with pytest.raises(UserError, match="one has 3"):
        mine(vectors[:, :3], [text[:3] for text in texts])


def test_words_with_a_clear_partner_become_the_surest_seeds_but_names_do_not():
    vectors, _ = haystack(100)
    words = [[f"{letter.upper() if i < 10 else letter}{i}" for i in range(SIZE)] for letter in "ab"]
    seeds = likely_pairs(*map(Vectors, words, vectors))
    worth = dict(zip(seeds.pairs, seeds.counts, strict=True))
    true = [worth.pop((f"a{i}", f"b{i}")) for i in range(10, 100)]
    assert np.median(true) > np.percentile(list(worth.values()), 99)
    assert not any((f"a{i}", f"b{i}") in worth for i in range(10))
