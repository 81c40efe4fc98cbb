import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unmt.data.ragged import Ragged
from unmt.smt.phrase_table import PhraseTable

WORD = st.integers(0, 3)
PAIRS = st.lists(st.tuples(st.lists(WORD, min_size=1, max_size=4), st.lists(WORD, max_size=3)), max_size=20)


def build(pairs):
    """A pair's score is its place in `pairs`."""
    places = np.arange(len(pairs))[:, None]
    sources, targets = (Ragged.from_rows(pair[side] for pair in pairs) for side in (0, 1))
    return PhraseTable.build(sources, targets, places, np.tile(-places, 6))


@settings(derandomize=True, deadline=None)
@given(PAIRS)
def test_every_pair_reads_back_after_saving(tmp_path_factory, pairs):
    folder = tmp_path_factory.mktemp("table")
    build(pairs).save(folder)
    table = PhraseTable.load(folder)
    rows = zip(table.scores[:, 0], table.sources(), table.targets, strict=True)
    assert [(s.tolist(), t.tolist()) for _, s, t in sorted(rows, key=lambda row: row[0])] == pairs
    assert (table.reordering == -table.scores).all()


@settings(derandomize=True, deadline=None)
@given(PAIRS, st.lists(st.lists(st.integers(-1, 3), max_size=6), max_size=4))
def test_matching_finds_the_pairs_of_every_span_and_stays_within_a_sentence(pairs, sentences):
    table = build(pairs)
    matches = iter(table.match(Ragged.from_rows(sentences)))
    for sentence in sentences:
        for start in range(len(sentence)):
            nodes = [*next(matches), 0, 0, 0]
            for size, node in enumerate(nodes, 1):
                span = sentence[start : start + size] if start + size <= len(sentence) else None
                found = table.scores[table.first_rows[node] : table.first_rows[node + 1], 0]
                assert found.tolist() == [i for i, (source, _) in enumerate(pairs) if source == span]


@pytest.mark.parametrize(
    ("source", "scores", "reordering"),
    [([], [[0]], None), ([1], [[-np.inf]], None), ([1], [[0], [0]], None), ([1], [[0]], [[0, 0, 0]])],
)
def test_malformed_rows_are_refused(source, scores, reordering):
    with pytest.raises(ValueError, match=r"empty|finite|per pair"):
        PhraseTable.build(Ragged.from_rows([source]), Ragged.from_rows([[1]]), scores, reordering)
