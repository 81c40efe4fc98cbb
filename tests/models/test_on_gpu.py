"""A real GPU must give what the CPU does."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from tests.models.loss import translation_loss
from unmt.data.ragged import Ragged
from unmt.embeddings.device import CPU, TorchDevice
from unmt.embeddings.retrieval import exact_search
from unmt.models.seq2seq import generate, log_probabilities, sample

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def sentences(count, seed):
    rng = np.random.default_rng(seed)
    return Ragged.from_rows(rng.integers(4, 24, rng.integers(1, 9)) for _ in range(count))


def rows(ragged):
    return [row.tolist() for row in ragged]


@pytest.fixture
def models(model):
    model.allowed[1, 20:] = False
    return model, deepcopy(model).cuda()


@pytest.mark.parametrize("temperature", [0, 0.7])
def test_back_translation_of_one_batch_after_another(models, temperature):
    for seed, count in enumerate([30, 7, 1, 64, 30]):
        sources, seeds = sentences(count, seed), np.arange(count, dtype=np.uint64)
        expected, found = (rows(sample(model, sources, 0, 1, temperature, seeds)) for model in models)
        assert found == expected
        for model in models:  # as an update does
            model.output_bias.data[4 + seed] += 0.5


def test_beam_search_and_scores(models):
    sources = sentences(30, 0)
    expected, found = (generate(model, sources, 0, 1, beam=4, keep=2) for model in models)
    assert rows(found) == rows(expected)
    scores = (log_probabilities(model, sources, 0, sentences(30, 1), 1) for model in models)
    np.testing.assert_allclose(*scores, rtol=1e-4)


@pytest.mark.parametrize(("half", "tolerance"), [(False, 1e-4), (True, 0.2)])
def test_loss_and_gradients(models, half, tolerance):
    sources, targets = sentences(30, 0), sentences(30, 1)
    np.minimum(targets.values, 19, out=targets.values)
    results = []
    for model in models:
        with torch.autocast("cuda", torch.bfloat16, enabled=half):
            loss = translation_loss(model, sources, 0, targets, 1, 0.1)
        loss.backward()
        results.append((loss.item(), torch.cat([p.grad.flatten().cpu() for p in model.parameters()])))
    (expected_loss, expected), (loss, found) = results
    assert loss == pytest.approx(expected_loss, rel=tolerance / 10)
    assert (found - expected).norm() < tolerance * expected.norm()


def test_neighbours():
    queries, keys = np.random.default_rng(0).standard_normal((2, 500, 32), np.float32)
    expected, found = (exact_search(queries, keys, 5, device) for device in (CPU, TorchDevice("cuda")))
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_allclose(found.scores, expected.scores, rtol=1e-4)
