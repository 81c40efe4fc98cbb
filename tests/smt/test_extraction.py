from itertools import combinations, product

import numpy as np
import pytest

from unmt.data.ragged import Ragged
from unmt.smt.extraction import DISCONTINUOUS, MONOTONE, SWAP, extract, orientations
from unmt.smt.symmetrization import AlignedText


def random_text(seed: int) -> AlignedText:
    rng = np.random.default_rng(seed)
    source, target = (
        Ragged.from_rows(rng.integers(3, size=n).tolist() for n in rng.integers(1, 7, 30)) for _ in range(2)
    )
    same_sentence = source.row_ids()[:, None] == target.row_ids()
    return AlignedText(source, target, *np.nonzero(same_sentence & (rng.random(same_sentence.shape) < 0.2)))


def spans_of(text: Ragged, row: int, limit: int) -> list[tuple[int, int]]:
    edges = range(text.offsets[row], text.offsets[row + 1] + 1)
    return [(start, stop) for start, stop in combinations(edges, 2) if stop - start <= limit]


@pytest.mark.parametrize(("seed", "limit"), [(0, 1), (1, 2), (2, 3), (3, 7)])
def test_extraction_equals_brute_force(seed, limit):
    text = random_text(seed)
    expected = []
    for row in range(len(text.source)):
        for (a, b), (c, d) in product(spans_of(text.source, row, limit), spans_of(text.target, row, limit)):
            in_source = (a <= text.source_links) & (text.source_links < b)
            in_target = (c <= text.target_links) & (text.target_links < d)
            if in_source.any() and (in_source == in_target).all():
                expected.append((a, b, c, d))
    source, target = extract(text, limit)
    assert expected
    assert sorted(zip(source.starts, source.stops, target.starts, target.stops, strict=True)) == sorted(
        expected
    )


def test_phrase_ids_are_equal_exactly_where_the_words_are():
    spans, _ = extract(random_text(4), 4)
    phrases = [tuple(row) for row in spans.words(np.arange(len(spans.starts)))]
    ids = spans.phrase_ids().tolist()
    assert len(set(phrases)) == len(set(ids)) == len(set(zip(phrases, ids, strict=True))) < len(ids)


def test_orientations_of_a_swap_do_not_look_across_sentences():
    words = Ragged.from_rows([[0, 1, 2], [0, 1]])  # a b c -> a c b; a b -> b a
    text = AlignedText(words, words, np.arange(5), np.array([0, 2, 1, 4, 3]))
    before, after = orientations(text, *extract(text, 1))
    assert before.tolist() == [MONOTONE, SWAP, DISCONTINUOUS, SWAP, DISCONTINUOUS]
    assert after.tolist() == [DISCONTINUOUS, DISCONTINUOUS, SWAP, DISCONTINUOUS, SWAP]
