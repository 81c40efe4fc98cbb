import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from unmt.data.ragged import Ragged
from unmt.data.ragged_writer import ragged_writer

ROWS = st.lists(st.lists(st.integers(0, 2**31 - 1), max_size=30), max_size=8)


@given(st.lists(ROWS, max_size=5))
def test_blocks_load_as_one_corpus(blocks):
    with tempfile.TemporaryDirectory() as folder:
        with ragged_writer(Path(folder) / "rows") as append:
            for block in blocks:
                append(Ragged.from_rows(block))
        loaded = [row.tolist() for row in Ragged.load(Path(folder) / "rows")]
    assert loaded == [row for block in blocks for row in block]
