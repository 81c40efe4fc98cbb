import numpy as np
import pytest

from unmt.data import text
from unmt.data.text import lines_of, read_blocks, read_raw_lines
from unmt.errors import UserError
from unmt.smt.fields import Numbering, read_columns


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 40)


def test_numbers_are_those_of_float(tmp_path):
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=200) * 10.0 ** rng.integers(-120, 120, 200)
    good = [f"{x:.{1 + i % 20}g}" for i, x in enumerate(drawn)] + ["1.", ".5", "+2", "1E5", "-inf", "007"]
    bad = ["-", ".", "1.2.3", "1e", "1e+0x", "e-05", "--1", "x"]
    (tmp_path / "numbers").write_text("\n".join(good + bad))
    parts = [column.tokens.numbers() for (column,) in read_columns(tmp_path / "numbers", 1)]
    values, valid = map(np.concatenate, zip(*parts, strict=True))
    assert valid.tolist() == [True] * len(good) + [False] * len(bad)
    np.testing.assert_allclose(values[valid], list(map(float, good)), rtol=1e-15)


def test_columns_and_word_ids_are_those_of_splitting_each_line(tmp_path):
    rng = np.random.default_rng(0)
    parts = [" ", " ", "\t", "|||", "|", "\u00a0", *"abcžघ"]
    lines = ["".join(rng.choice(parts, size)) for size in rng.integers(20, size=300)]
    (tmp_path / "table").write_bytes("\n".join(lines).encode())
    numbering, found = Numbering(), []
    for _, (tokens, offsets, first_line) in read_columns(tmp_path / "table", 2):
        assert first_line == len(found) + 1
        found += [[numbering.words[i] for i in row] for row in np.split(numbering.ids(tokens), offsets[1:-1])]
    seconds = [f"{line} |||".split("|||")[1].replace("\t", " ") for line in lines]
    assert found == [list(filter(None, column.split(" "))) for column in seconds]
    assert len(set(numbering.words)) == len(numbering.words)


@pytest.mark.parametrize("odd", [b"", b"a\r\n", b"\xef\xbb\xbfa\n", b"a" * 200 + b"\n", b"a\0\n", b"a"])
def test_blocks_hold_the_lines(tmp_path, odd):
    (path := tmp_path / "text").write_bytes(b"one line\n\n" * 30 + odd)
    assert [line for block in read_blocks(path) for line in lines_of(block)] == list(read_raw_lines(path))


def test_a_bad_byte_in_a_later_block_is_reported_with_its_line(tmp_path):
    (tmp_path / "text").write_bytes(b"one line\n" * 30 + b"\xff\n")
    with pytest.raises(UserError, match="line 31: byte 0xff"):
        list(read_blocks(tmp_path / "text"))
