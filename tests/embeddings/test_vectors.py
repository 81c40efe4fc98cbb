import numpy as np
import pytest

from unmt.embeddings.vectors import Vectors, read_vectors, write_vectors
from unmt.errors import UserError


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.txt.gz"])
def test_round_trip_is_exact(tmp_path, name):
    phrases = ["2", "muž", "ein mann", "a_b", "1\u00a0000", "<s>", "%s"]
    vectors = Vectors(phrases, np.random.default_rng(0).standard_normal((7, 3), np.float32))
    write_vectors(vectors, tmp_path / name)
    again = read_vectors(tmp_path / name)
    assert again.phrases == phrases
    np.testing.assert_array_equal(again.matrix, vectors.matrix)


@pytest.mark.parametrize("header", ["", "2 2\n"])
@pytest.mark.parametrize(("limit", "rows"), [(None, 2), (1, 1), (200_000, 2)])
def test_the_header_is_optional_and_the_limit_is_clamped(tmp_path, header, limit, rows):
    (tmp_path / "v").write_text(f"{header}7 1 2 \r\nb\t3 4e-1\n\n")
    vectors = read_vectors(tmp_path / "v", limit)
    assert vectors.phrases == ["7", "b"][:rows]
    np.testing.assert_allclose(vectors.matrix, [[1, 2], [3, 0.4]][:rows])


def test_the_first_spelling_keeps_its_vector():
    vectors = Vectors(["The", "a", "the"], np.eye(3, dtype=np.float32)).lower_cased()
    assert vectors.phrases == ["the", "a"]
    np.testing.assert_array_equal(vectors.matrix, np.eye(3)[:2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no vectors"),
        ("word\n", "line 1: expected a word and some numbers"),
        ("a 1 2\nb 1\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 x\n", "line 2: could not convert"),
        ("a 1 nan\n", "line 1: a value is infinite or not a number"),
        ("3 2\na 1 2\n", "declares 3 vectors, but the file ends after 1"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, text, message):
    (tmp_path / "bad.vec").write_text(text)
    with pytest.raises(UserError, match=rf"bad\.vec.*{message}"):
        read_vectors(tmp_path / "bad.vec")
