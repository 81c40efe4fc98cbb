from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.batching import POOL, BatchSampler, batches_by_length
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, START
from unmt.recipes.objectives import PUBLISHED
from unmt.streams.base import Pairs, Shard, take_turns
from unmt.streams.language_model import IGNORED, LmObjectives, LmStream
from unmt.streams.translation import TranslationObjectives, TranslationStream


def corpus(size, seed=0):
    rng = np.random.default_rng(seed)
    return Ragged.from_rows(rng.integers(4, 50, rng.integers(1, 20)) for _ in range(size))


@pytest.fixture
def files(tmp_path):
    for i in range(2):
        corpus(400, i).save(tmp_path / str(i))
    return [tmp_path / "0", tmp_path / "1"]


@given(st.integers(1, 300), st.integers(1, 200), st.integers(1, 3))
def test_every_sentence_is_drawn_equally_often_and_no_rank_goes_empty(size, tokens, ranks):
    sampler = BatchSampler(corpus(size), tokens, (0,), ranks)
    batches = [sampler[number] for number in range(3 * POOL)]
    counts = np.bincount(np.concatenate(batches), minlength=size)
    assert counts.max() - counts.min() <= 1
    assert min(map(len, batches)) >= ranks


def test_batches_keep_to_the_budget_and_need_no_history():
    text = corpus(5000)
    sampler = BatchSampler(text, 600, (0,))
    sizes = [(text.lengths[sampler[number]] + 1).sum() for number in range(100)]
    assert min(sizes) > 540 and max(sizes) < 660
    assert BatchSampler(text, 600, (0,))[77].tolist() == sampler[77].tolist()


@given(st.lists(st.integers(1, 50), max_size=40).map(np.array), st.integers(1, 200))
def test_batches_by_length_cover_each_row_once_within_the_budget(lengths, tokens):
    batches = list(batches_by_length(lengths, tokens))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * lengths[batch].max() <= tokens for batch in batches)


def test_turns_follow_the_shares():
    assert Counter(take_turns([3, 0, 1], turn) for turn in range(100, 164)) == {0: 48, 2: 16}


def test_the_published_recipe_alternates_and_fades_denoising(files):
    stream = TranslationStream(
        TranslationObjectives(**PUBLISHED), files, [], [(0, 1), (1, 0)], steps=300, tokens=2000, seed=0
    )
    updates = [stream.batches(step, Shard()) for step in (0, 1, 100, 101)]
    assert [[(b.objective, b.src, b.tgt) for b in update] for update in updates] == 2 * [
        [("denoising", 0, 0), ("denoising", 1, 1)],
        [("back_translation", 1, 0), ("back_translation", 0, 1)],
    ]
    weights = [b.weight * (len(b.targets.values) + len(b.targets)) for b, _ in updates]
    assert weights == pytest.approx([1, 1, 0.1, 1])
    assert not updates[1][0].noisy


def test_tlm_joins_pairs_and_restarts_positions(files):
    stream = LmStream(LmObjectives("mlm_tlm", 0), files, [Pairs(0, 1, *files)], 50, 400, seed=0)
    batch = stream.batches(3, Shard())[1]
    size = batch.inputs.lengths[0]
    first = int(np.sum(batch.languages[:size] == 0))
    assert batch.positions[:size].tolist() == [*range(first), *range(size - first)]
    row = np.where(batch.expected == IGNORED, batch.inputs.values, batch.expected)[:size].tolist()
    assert row in [[*a, END, *b, END] for a, b in zip(corpus(400, 0), corpus(400, 1), strict=True)]


def test_clm_predicts_the_next_token_of_a_stream(files):
    batch = LmStream(LmObjectives("clm", 32), files, [], 50, 400, seed=0).batches(0, Shard())[0]
    assert 28 <= batch.inputs.lengths.min() <= batch.inputs.lengths.max() <= 32
    for inputs, expected in zip(batch.inputs, Ragged(batch.expected, batch.inputs.offsets), strict=True):
        assert inputs.tolist() == [START, *expected[:-1]]


def test_the_first_frozen_round_has_synthetic_pairs_in_place_of_back_translation(files):
    settings = TranslationObjectives(**PUBLISHED | {"frozen_rounds": 3})
    pairs = [Pairs(src, 1 - src, *files, "synthetic") for src in range(2)]
    stream = TranslationStream(settings, files, pairs, [(0, 1), (1, 0)], steps=12, tokens=200, seed=0)
    objectives = [stream.batches(step, Shard())[0].objective for step in range(12)]
    assert Counter(objectives[:4]) == {"synthetic": 2, "denoising": 2}
    assert Counter(objectives[4:]) == {"back_translation": 4, "denoising": 4}


def test_pretraining_keeps_to_the_chosen_languages(files):
    stream = LmStream(LmObjectives("mlm", 0), files, [], 50, 400, seed=0, trained=[1])
    assert all((batch.languages == 1).all() for step in range(4) for batch in stream.batches(step, Shard()))
