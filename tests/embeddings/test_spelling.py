from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.embeddings.spelling import fold, kinship, letters, similarity


def compare(measure, a, b):
    return measure(letters([a]), letters([b]), np.zeros(1, int), np.zeros(1, int)).item()


@cache
def distance(a, b):
    if not (a and b):
        return len(a + b)
    return min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_similarity_is_normalised_edit_distance(a, b):
    assert compare(similarity, a, b) == pytest.approx(1 - distance(a, b) / max(len(a), len(b), 1))


def test_accents_are_folded_but_vowel_signs_are_not():
    assert fold("žlutý") == "zluty"
    assert fold("किताब") == "किताब"


@pytest.mark.parametrize(
    "a, b, expected", [("telefón", "telefon", 1), ("?", "?", 1), ("an", "an", 0), ("telefon", "телефон", 0)]
)
def test_kinship_needs_a_long_word_or_a_symbol(a, b, expected):
    assert compare(kinship, a, b) == pytest.approx(expected)
