import re
import string
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.literals import translate_keeping_literals

SOURCE = "he buys 37 pears for 12,50 at www.a.example/x 😀."


def through(model, sentence):
    return translate_keeping_literals(
        lambda lines: list(map(model, lines)), [sentence], string.ascii_lowercase
    )[0]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (lambda line: line.replace("he buys", "KOUPÍ"), "KOUPÍ 37 pears for 12,50 at www.a.example/x 😀."),
        (lambda line: "za 5 na 6 má 37 hrušek 7.", "za 12,50 na www.a.example/x má 37 hrušek 😀."),
        (
            lambda line: "má 2000 hrušek za 2 na 2 a 2 a 2.",
            "má 37 hrušek za 12,50 na www.a.example/x a 😀 a.",
        ),
        (
            lambda line: "on si koupí hrušky za to tam.",
            "on 37 si koupí 12,50 hrušky za to www.a.example/x tam 😀.",
        ),
    ],
)
def test_literals_come_through_whatever_the_model_does(model, expected):
    assert through(model, SOURCE) == expected


def test_a_sentence_in_a_foreign_script_is_copied():
    assert through(lambda line: "Šťastný 2000.", "你好。") == "你好。"


@given(st.lists(st.sampled_from(["a", "b,", "5", "6", "2024", "(3:1)"])), st.text("x 562.", max_size=12))
def test_no_number_is_lost(tokens, output):
    source = " ".join(["a", *tokens])
    numbers = [
        Counter(re.findall(r"\d+(?::\d+)?", text)) for text in (source, through(lambda line: output, source))
    ]
    assert not numbers[0] - numbers[1]
