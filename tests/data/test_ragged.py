import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.ragged import Ragged


@given(st.lists(st.lists(st.integers(0, 99), max_size=3), min_size=1), st.lists(st.integers(0, 99)))
def test_taking_rows_is_indexing_a_list(rows, picks):
    picks = np.array(picks, np.int64) % len(rows)
    assert [row.tolist() for row in Ragged.from_rows(rows).take(picks)] == [rows[i] for i in picks]
