import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.guards.mending import Mender
from unmt.guards.speller import RUN

MENDER = Mender(["pes", "běží", "běžec", "a", "modro-bílý", "stromem", "stromek"])


@pytest.mark.parametrize(
    ("translations", "expected"),
    [
        (["pes běží 12, 猫!"], "pes běží 12, 猫!"),
        (["Stromech, BĚŽKA"], "Stromem, BĚŽÍ"),
        (["bílý pesmann"], "bílý pes"),
        (["pes Rosl a Straßx"], "pes Rosa a Straße"),
        (["pesx běžx", "pes běžecx", "pesx běží"], "pes běžec"),
        (["pesx", "a Rosa"], "a Rosa"),
    ],
)
def test_a_made_up_word_becomes_the_one_that_begins_most_like_it(translations, expected):
    assert MENDER.choose(translations, "Rosa auf der Straße") == expected


@given(st.text("pesběžaRo ,", max_size=20))
def test_no_made_up_word_is_left_that_begins_as_a_known_one(text):
    known = {"pes", "běží", "běžec", "a", "bílý", "stromem", "stromek", "rosa"}
    words = RUN.findall(MENDER.choose([text], "Rosa").lower())
    assert len(words) == len(RUN.findall(text))
    assert all(word in known or word[0] in "eěžo" for word in words)
