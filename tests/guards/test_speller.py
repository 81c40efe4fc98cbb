import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.guards.speller import Speller

PIECES = ["", " ", "a", "b", "ab", "č", " a", " B", " ab", ",", " 1", "字"]
WORDS = st.lists(st.text("abč", min_size=1, max_size=3), max_size=6)


@given(WORDS, WORDS, WORDS, st.lists(st.integers(1, len(PIECES) - 1), max_size=5))
def test_a_text_is_allowed_just_if_the_target_or_its_own_source_has_all_its_words(known, own, other, pieces):
    speller = Speller.of(PIECES, known).for_sources([" ".join(other), " ".join(own).upper()])
    row = np.array([[0, *pieces, 0]])
    allowed = all(speller.allows(row[:, :i], np.array([1]), row[:, i, None]) for i in range(1, row.size))
    text = "".join(c if c in "abč" else " " for piece in pieces for c in PIECES[piece].lower())
    assert allowed == (set(text.split()) <= {*known, *own})


@given(WORDS, WORDS, st.lists(st.lists(st.integers(0, len(PIECES) - 1), min_size=3, max_size=3), min_size=2))
def test_a_beam_and_a_whole_vocabulary_are_judged_as_single_pieces_are(known, own, rows):
    speller = Speller.of(PIECES, known).for_sources(["", " ".join(own)])
    history, sentences, pieces = np.array(rows), np.arange(len(rows)) % 2, np.arange(len(PIECES))
    single = [
        [speller.allows(history[[i]], sentences[[i]], np.array([[p]]))[0, 0] for p in pieces] for i in (0, 1)
    ]
    for candidates in (pieces[None], np.tile(pieces, (len(rows), 1))):
        assert speller.allows(history, sentences, candidates)[:2].tolist() == single
