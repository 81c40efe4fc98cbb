from functools import partial

import numpy as np
import pytest

from unmt.embeddings.device import CPU, TorchDevice, device_of
from unmt.embeddings.retrieval import csls, csls_neighbours, exact_search, faiss_search, unit_rows
from unmt.hardware import Hardware

on_each_device = pytest.mark.parametrize("device", [CPU, TorchDevice("cpu")], ids=["numpy", "torch"])


def vectors(rows, seed, dimensions=16):
    return unit_rows(np.random.default_rng(seed).standard_normal((rows, dimensions), np.float32))


@on_each_device
@pytest.mark.parametrize("rows, columns", [(70, 50), (3, 4), (1, 30)])
def test_blocked_csls_equals_the_definition(monkeypatch, rows, columns, device):
    for name in "CPU_BLOCK", "GPU_BLOCK":
        monkeypatch.setattr(f"unmt.embeddings.device.{name}", 200)
    x, y = vectors(rows, 0), vectors(columns, 1)
    cosines = x @ y.T
    np.testing.assert_allclose(device.product(x, y), cosines, atol=1e-6)
    expected = 2 * cosines - np.sort(cosines)[:, -10:].mean(1)[:, None] - np.sort(cosines.T)[:, -10:].mean(1)
    np.testing.assert_allclose(csls(cosines), expected, atol=1e-5)
    for found, scores in zip(
        csls_neighbours(x, y, 5, partial(exact_search, device=device)), (expected, expected.T), strict=True
    ):
        np.testing.assert_array_equal(found.indices, np.argsort(-scores)[:, :5])
        np.testing.assert_allclose(found.scores, -np.sort(-scores)[:, :5], atol=1e-5)


@pytest.mark.parametrize("k", [1, 10, 33, 70, 500])
def test_top_k_is_a_stable_sort_clamped_to_the_columns(k):
    scores = np.random.default_rng(0).integers(-30, 5, (20, 150)).astype(np.float32)
    scores[0] = -np.inf
    np.testing.assert_array_equal(CPU.top_k(scores, k).indices, np.argsort(-scores, stable=True)[:, :k])


def test_the_device_is_the_runs_first_gpu_if_it_has_one(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert device_of(Hardware(devices=[2, 3], precision="32-true")) == TorchDevice("cuda:2")
    assert device_of(Hardware("cpu")) is CPU
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert device_of(Hardware()) is CPU


def test_rows_of_zeros_stay_zero():
    assert not unit_rows(np.zeros((2, 3), np.float32)).any()


def test_faiss_finds_what_exact_search_finds():
    pytest.importorskip("faiss")
    keys = vectors(3000, 0)
    queries = unit_rows(keys[:200] + 0.1 * vectors(200, 1))
    assert (faiss_search(queries, keys, 5).indices == exact_search(queries, keys, 5).indices).mean() > 0.9
    assert (faiss_search(queries, keys, 2500).indices >= 0).all()  # more than the probed clusters hold
