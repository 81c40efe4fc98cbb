import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.speller import Speller

PIECES = ["", " ", "a", "b", "ab", "č", " a", " B", " ab", ",", " 1", "字"]
WORDS = st.lists(st.text("abč", min_size=1, max_size=3), max_size=6)


@given(WORDS, WORDS, WORDS, st.lists(st.integers(1, len(PIECES) - 1), max_size=5))
def test_a_text_is_allowed_just_if_the_target_or_its_own_source_has_all_its_words(known, own, other, pieces):
    speller = Speller.of(PIECES, known).for_sources([" ".join(other), " ".join(own).upper()])
    row = np.array([[0, *pieces, 0]])
    allowed = all(speller.allows(row[:, :i], np.array([1]), row[:, i, None]) for i in range(1, row.size))
    text = "".join(c if c in "abč" else " " for piece in pieces for c in PIECES[piece].lower())
    assert allowed == (set(text.split()) <= {*known, *own})
