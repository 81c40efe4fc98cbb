import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from unmt.data.text import normalize
from unmt.embeddings.vectors import Vectors, read_vectors, write_vectors
from unmt.errors import UserError

phrases = st.one_of(st.text(), st.text("a1 &#;%<>")).map(normalize).filter(bool)


@st.composite
def vectors(draw):
    words = draw(st.lists(phrases, min_size=1, max_size=5))
    numbers = st.floats(allow_nan=False, allow_infinity=False, width=32)
    return Vectors(words, draw(arrays(np.float32, (len(words), draw(st.integers(2, 4))), elements=numbers)))


@given(vectors(), st.booleans(), st.sampled_from([b"\n", b" \n", b"\r\n"]))
def test_any_vectors_read_back_exactly_in_any_layout(tmp_path_factory, written, header, line_end):
    path = tmp_path_factory.mktemp("vectors") / "v.txt"
    write_vectors(written, path)
    path.write_bytes(line_end.join(path.read_bytes().split(b"\n")[0 if header else 1 :]))
    read = read_vectors(path)
    assert read.phrases == written.phrases
    np.testing.assert_array_equal(read.matrix, written.matrix)


@given(st.text("a12 .-e\n\t", max_size=20))
def test_any_text_gives_finite_vectors_or_an_error_that_names_the_file(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("vectors") / "v.txt"
    path.write_text(text)
    try:
        read = read_vectors(path)
    except UserError as error:
        assert str(path) in str(error)
    else:
        assert len(read.phrases) == len(read.matrix) and np.isfinite(read.matrix).all()
