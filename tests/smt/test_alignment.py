import numba
import numpy as np
import pytest

from unmt.data.ragged import Ragged
from unmt.smt.alignment import align
from unmt.smt.symmetrization import AlignedText, symmetrize


def links(text: AlignedText) -> list[tuple[int, int]]:
    return sorted(zip(text.source_links.tolist(), text.target_links.tolist(), strict=True))


@pytest.fixture(scope="module")
def cipher():
    """Renamed words, the first two swapped, and a particle (word 60) that translates nothing."""
    rng = np.random.default_rng(0)
    sources = [rng.choice(60, rng.integers(3, 9), replace=False).tolist() for _ in range(2500)]
    targets = [[59 - word for word in [row[1], row[0], *row[2:]]] + [60] for row in sources]
    return Ragged.from_rows(sources), Ragged.from_rows(targets)


def test_finds_the_links_of_a_cipher_with_reordering(cipher):
    source, target = cipher
    text = align(source, target)
    right = source.values[text.source_links] + target.values[text.target_links] == 59
    assert right.sum() > 0.99 * len(source.values)
    assert right[target.values[text.target_links] != 60].mean() > 0.99
    assert (source.row_ids()[text.source_links] == target.row_ids()[text.target_links]).all()


def test_links_do_not_depend_on_the_number_of_threads(cipher, monkeypatch):
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(links(align(*cipher)))
    assert results[0] == results[1]


def test_grow_diag_final_and():
    sentence = Ragged.from_rows([range(6)])
    forward = np.array([0, 0, -1, 5, 5, 0], np.int32)
    backward = np.array([0, 2, -1, -1, -1, -1], np.int32)
    # (0, 0) is agreed; (0, 1) and then (1, 2) grow from it; (5, 3) joins two free words;
    # (5, 4) comes too late to grow from that, and (0, 5) is neither adjacent nor free.
    assert links(symmetrize(sentence, sentence, forward, backward)) == [(0, 0), (0, 1), (1, 2), (5, 3)]


def test_symmetrised_links_lie_between_the_intersection_and_the_union():
    rng = np.random.default_rng(1)
    for _ in range(200):
        m, n = rng.integers(1, 7, 2)
        forward, backward = rng.integers(-1, m, n, np.int32), rng.integers(-1, n, m, np.int32)
        one = {(i, j) for j, i in enumerate(forward) if i >= 0}
        other = {(i, j) for i, j in enumerate(backward) if j >= 0}
        found = links(
            symmetrize(Ragged.from_rows([range(m)]), Ragged.from_rows([range(n)]), forward, backward)
        )
        assert len(found) == len(set(found))
        assert one & other <= set(found) <= one | other
        assert all(any(i == a or j == b for a, b in found) for i, j in one | other)
