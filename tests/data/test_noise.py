from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.noise import WordNoise, mask_tokens
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, MASK

STARTS_WORD = np.arange(1000) % 2 == 0  # word i is the piece 2i, and perhaps 2i + 1 after it
sentences = st.lists(st.lists(st.booleans(), min_size=1, max_size=20), min_size=1, max_size=6).map(
    lambda rows: [[[10 + 2 * i, 11 + 2 * i][: 1 + long] for i, long in enumerate(row)] for row in rows]
)


def noised(noise, rows, seed):
    flat = Ragged.from_rows([piece for word in row for piece in word] for row in rows)
    seeds = np.random.default_rng(seed).integers(2**64, size=len(rows), dtype=np.uint64)
    return [words_of(row) for row in noise(flat, STARTS_WORD, seeds)]


def words_of(row):
    return [word.tolist() for word in np.split(row, np.flatnonzero(STARTS_WORD[row] | (row == MASK))[1:])]


@given(sentences, st.integers(0, 99))
def test_shuffling_moves_whole_words_within_the_window(rows, seed):
    for before, after in zip(rows, noised(WordNoise(3, 0, 0), rows, seed), strict=True):
        assert sorted(after) == before
        assert all(abs(before.index(word) - place) < 3 for place, word in enumerate(after))


@given(sentences, st.integers(0, 99))
def test_whole_words_are_dropped_or_blanked_and_something_is_left(rows, seed):
    for before, after in zip(rows, noised(WordNoise(1, 0.6, 0.3), rows, seed), strict=True):
        assert after[0]
        assert all(word == [MASK] or word in before for word in after)


@given(sentences, st.integers(0, 99))
def test_no_noise_changes_nothing(rows, seed):
    assert noised(WordNoise(1, 0, 0), rows, seed) == rows


@given(sentences, st.integers(0, 99))
def test_a_sentences_noise_does_not_depend_on_those_after_it(rows, seed):
    noise = WordNoise(3, 0.3, 0.3)
    assert noised(noise, rows, seed)[:1] == noised(noise, rows[:1], seed)


@given(st.lists(st.integers(0, 30), max_size=60), st.floats(0.01, 1), st.integers(0, 99))
def test_masking_changes_only_chosen_ordinary_tokens(tokens, rate, seed):
    tokens = np.array(tokens, np.int32)
    corrupted, chosen = mask_tokens(tokens, rate, 31, np.random.default_rng(seed))
    ordinary = tokens > MASK
    assert chosen.sum() == np.ceil(rate * ordinary.sum()) and ordinary[chosen].all()
    assert (corrupted == tokens)[~chosen].all()
    assert ((corrupted >= MASK) & (corrupted < 31))[chosen].all()


def test_noise_rates():
    rows = [[[10 + 2 * i] for i in range(20)]] * 1000
    seen = Counter(word == [MASK] for row in noised(WordNoise(3, 0.1, 0.1), rows, 0) for word in row)
    assert abs(seen.total() / 20_000 - 0.9) < 0.01
    assert abs(seen[True] / seen.total() - 0.1) < 0.01


def test_masking_follows_bert_and_spares_sentence_ends():
    tokens = np.tile(np.array([500, 501, 502, END], np.int32), 10_000)
    corrupted, chosen = mask_tokens(tokens, 0.15, 1000, np.random.default_rng(0))
    assert chosen.sum() == 4500 and not chosen[tokens == END].any()
    assert (corrupted == tokens)[~chosen].all()
    assert abs((corrupted == MASK)[chosen].mean() - 0.8) < 0.02
    assert abs((corrupted == tokens)[chosen].mean() - 0.1) < 0.02
