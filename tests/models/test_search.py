from itertools import product

import numpy as np
import pytest
import torch

from tests.models.loss import translation_loss
from unmt.data.ragged import Ragged
from unmt.data.subwords import END
from unmt.guards.speller import Speller
from unmt.models.packed import Packed
from unmt.models.search import _best, beam_search, greedy_search
from unmt.models.seq2seq import generate, log_probabilities

RNG = np.random.default_rng(0)
SOURCES = Ragged.from_rows(RNG.integers(4, 24, RNG.integers(1, 9)) for _ in range(30))


def rows(ragged):
    return [row.tolist() for row in ragged]


def start(model, sources, entries=400, static=False):
    return model.start(Packed.of(sources.appended(END), 0, model.device), 1, entries, static)


@pytest.mark.parametrize("beam", [1, 4])
def test_batched_equals_single(model, beam):
    together = rows(generate(model, SOURCES, 0, 1, beam))
    assert together == [rows(generate(model, SOURCES.take([i]), 0, 1, beam))[0] for i in range(len(SOURCES))]
    assert len(set(map(len, together))) > 2 and all(together)


@torch.no_grad()
def test_beam_1_equals_greedy(model):
    limits = torch.from_numpy(SOURCES.lengths + 2)
    assert rows(beam_search(start(model, SOURCES), limits, 1)) == rows(
        greedy_search(start(model, SOURCES), limits)
    )


@torch.no_grad()
def test_a_wide_beam_finds_the_best_of_all_outputs(model):
    model.allowed[1] = torch.isin(torch.arange(24), torch.tensor([END, 7, 8, 9]))
    candidates = [list(c) for length in (1, 2, 3) for c in product((7, 8, 9), repeat=length)]
    sources = SOURCES.take(range(4))

    def cost(source, output):
        return translation_loss(model, sources.take([source]), 0, Ragged.from_rows([output]), 1) / (
            len(output) + 1
        )

    best = [min(candidates, key=lambda output: cost(source, output)) for source in range(4)]
    assert rows(beam_search(start(model, sources), torch.full((4,), 3), 100)) == best


@torch.no_grad()
def test_sampling_follows_the_models_distribution(model):
    sources = SOURCES.take([0] * 4000)
    scores = start(model, sources.take([0])).step(torch.tensor([1]))[0]
    scores[END] = -torch.inf
    draws = torch.rand(4000, 1, generator=torch.Generator().manual_seed(0))
    drawn = greedy_search(start(model, sources, 1), torch.ones(4000, dtype=torch.int64), draws=draws).values
    assert np.bincount(drawn, minlength=24) / 4000 == pytest.approx(scores.softmax(0).numpy(), abs=0.03)


def test_the_kept_outputs_are_distinct_and_ranked_by_their_scores(model):
    output = generate(model, SOURCES, 0, 1, beam=4, keep=3)
    assert rows(output)[::3] == rows(generate(model, SOURCES, 0, 1, beam=4))
    assert all(len(set(map(tuple, rows(output)[i : i + 3]))) == 3 for i in range(0, len(output), 3))
    sources = SOURCES.take(np.arange(len(output)) // 3)
    scores = log_probabilities(model, sources, 0, output, 1)
    assert (np.diff((scores / (output.lengths + 1)).reshape(-1, 3)) < 1e-5).all()
    assert -scores.sum() == pytest.approx(translation_loss(model, sources, 0, output, 1).item(), rel=1e-4)


@pytest.mark.parametrize("beam", [1, 3])
def test_search_writes_only_words_that_the_speller_knows(model, beam):
    texts = ["", "", "", "", *(f" {c}" for c in "abcdefghij"), *"klmnopqrst"]
    known = ["ak", "bl", "c", "dm", "f"]

    def words(speller):
        output = generate(model, SOURCES, 0, 1, beam, speller)
        written = ["".join(texts[i] or " " for i in row).split() for row in output]
        return {word for row in written for word in row[:-1]}  # the length limit may cut the last one short

    assert words(None) - set(known)
    assert set() < words(Speller.of(texts, known)) <= set(known)


@pytest.mark.parametrize(("size", "k"), [(5, 6), (64, 1), (1000, 6), (1007, 12)])
def test_the_best_scores_are_found_group_by_group(size, k):
    scores = torch.randn(50, size, generator=torch.Generator().manual_seed(0))
    assert all(map(torch.equal, _best(scores, k), scores.topk(min(k, size))))


def test_a_repeated_source_scores_its_targets_as_it_does_alone(model):
    sources, targets = SOURCES.take([3, 1, 3, 3, 0, 1]), SOURCES.take(range(6))
    alone = [log_probabilities(model, sources.take([i]), 0, targets.take([i]), 1)[0] for i in range(6)]
    assert log_probabilities(model, sources, 0, targets, 1) == pytest.approx(alone, rel=1e-4)
