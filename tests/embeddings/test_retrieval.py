import numpy as np
import pytest

from unmt.embeddings import retrieval
from unmt.embeddings.retrieval import csls, csls_neighbours, exact_search, faiss_search, top_k, unit_rows


def vectors(rows, seed, dimensions=16):
    return unit_rows(np.random.default_rng(seed).standard_normal((rows, dimensions), np.float32))


@pytest.mark.parametrize("rows, columns", [(70, 50), (3, 4), (1, 30)])
def test_blocked_csls_equals_the_definition(monkeypatch, rows, columns):
    monkeypatch.setattr(retrieval, "BLOCK", 200)
    x, y = vectors(rows, 0), vectors(columns, 1)
    cosines = x @ y.T
    expected = 2 * cosines - np.sort(cosines)[:, -10:].mean(1)[:, None] - np.sort(cosines.T)[:, -10:].mean(1)
    np.testing.assert_allclose(csls(cosines), expected, atol=1e-5)
    for found, scores in zip(csls_neighbours(x, y, 5), (expected, expected.T), strict=True):
        np.testing.assert_array_equal(found.indices, np.argsort(-scores)[:, :5])
        np.testing.assert_allclose(found.scores, -np.sort(-scores)[:, :5], atol=1e-5)


def test_top_k_is_clamped_to_the_columns():
    assert top_k(np.array([[1, 3, 2]], np.float32), 10).indices.tolist() == [[1, 2, 0]]


def test_rows_of_zeros_stay_zero():
    assert not unit_rows(np.zeros((2, 3), np.float32)).any()


def test_faiss_finds_what_exact_search_finds():
    pytest.importorskip("faiss")
    keys = vectors(3000, 0)
    queries = unit_rows(keys[:200] + 0.1 * vectors(200, 1))
    assert (faiss_search(queries, keys, 5).indices == exact_search(queries, keys, 5).indices).mean() > 0.9
    assert (faiss_search(queries, keys, 2500).indices >= 0).all()  # more than the probed clusters hold
