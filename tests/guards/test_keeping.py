import re
from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from unmt.data.orthography import Orthography
from unmt.guards.copying import Copying
from unmt.guards.keeping import Keeper
from unmt.guards.parts import PartFinder
from unmt.guards.stand_ins import NAME

SOURCE = "he buys 37 pears for 12,50 at www.a.example/x 😀."


KEEPER = Keeper(
    Orthography.learn(
        ["so he buys a basket of pears and sees the hotel by the quiet park just now", "a b x"]
    ),
    Orthography.learn(["on vidí hotel a park a koupí hrušky"]),
)


def through(model, sentence):
    return KEEPER.translate(lambda lines: list(map(model, lines)), [sentence])[0]


def swapping_names(line):
    """Knows a few words, copies only `park`, and calls everyone Milada."""
    words = {
        "he": "on",
        "sees": "vidí",
        "park": "parku" if " " in line else "park",
        "hotel": "hostel",
        "so": "a",
    }
    return " ".join(words.get(word, "Milada") for word in reversed(line.split()))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("he sees Rosa", "Rosa vidí on"),
        ("he sees Hurricane Quiet", "Hurricane Quiet vidí on"),
        ("Rosa Vogel sees", "vidí Rosa Vogel"),
        ("he sees Miladas", "Milada vidí on"),  # another ending is no loss
        ("Breadbasket sees", "vidí Milada"),  # a compound at the start of a sentence is no name
    ],
)
def test_a_changed_name_is_put_back_where_its_stand_in_went(source, expected):
    assert through(swapping_names, source) == expected


@given(st.lists(st.sampled_from(["Rosa", "Ng", "Bo Li", "sees", "7"])), st.text("park 5Rosa,", max_size=12))
@example(["Rosa", "Bo Li", "7", "Rosa"], "5")
def test_no_name_is_lost(tokens, output):
    translation = through(lambda line: output, " ".join(["so he sees a", *tokens]))
    assert all(name in translation for name in set(tokens) - {"sees"})


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (lambda line: line.replace("he buys", "KOUPÍ"), "KOUPÍ 37 pears for 12,50 at www.a.example/x 😀."),
        (lambda line: "za 100 na 101 má 37 hrušek 102.", "za 12,50 na www.a.example/x má 37 hrušek 😀."),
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


def test_a_number_that_the_model_spells_out_is_not_doubled():
    words = {"2": "dva", "13": "třináct", "pears": "hrušky"}
    assert through(lambda line: " ".join(words.get(w, w) for w in line.split()), "2 pears") == "2 hrušky"


def test_a_stand_in_that_is_always_spelt_out_leaves_no_trace():
    assert (
        through(lambda line: re.sub(r"\d+", "tři", line).replace("pears", "hrušky"), "2 pears") == "2 hrušky"
    )


def test_numbers_in_other_digits_count_as_kept():
    assert through(lambda line: "२०७६ मा १२ किताब", "he buys 12 by 2076") == "२०७६ मा १२ किताब"


def test_a_sentence_in_a_foreign_script_is_copied():
    assert through(lambda line: "Šťastný 2000.", "你好。") == "你好。"


@given(st.lists(st.sampled_from(["a", "b,", "5", "6", "2024", "(3:1)"])), st.text("x 562.", max_size=12))
def test_no_number_is_lost(tokens, output):
    source = " ".join(["a", *tokens])
    numbers = [
        Counter(re.findall(r"\d+(?::\d+)?", text)) for text in (source, through(lambda line: output, source))
    ]
    assert not numbers[0] - numbers[1]


def test_stand_ins_are_ranked_by_how_they_fare_in_sentences_and_tried_once():
    calls = []

    def model(lines):
        calls.append(lines)
        return [line.replace("hotel", "hostel") if " " in line else line for line in lines]

    copying = Copying(KEEPER.source, KEEPER.target, model)
    assert copying.stand_ins(NAME) == ["park", "hotel"]
    assert copying.stand_ins(NAME) and len(calls) == 2


@pytest.mark.parametrize(("unseen", "first"), [([], "he sees park"), (["Name"] * 16, "he sees Rosa")])
def test_a_model_that_loses_unseen_names_gets_stand_ins_from_the_start(unseen, first):
    seen = []

    def model(lines):
        seen.extend(lines)
        return list(map(swapping_names, lines))

    copying = Copying(
        KEEPER.source, KEEPER.target, model, {"unseen": unseen, "words": ["park"], "numerals": []}
    )
    assert KEEPER.translate(model, ["he sees Rosa"], copying) == ["Rosa vidí on"]
    assert seen[0] == first


@given(
    st.lists(st.sampled_from(["he", "He", "Hotel", "Rosa", "„Park“", "sees:", "7", "猫", "Baskets,", "A"]))
)
def test_the_quick_look_at_a_sentence_misses_nothing(chunks):
    quick, thorough = (PartFinder(KEEPER.source, KEEPER.target) for _ in range(2))
    thorough._is_plain = lambda *_: False
    assert quick.parts(" ".join([*chunks, "now"])) == thorough.parts(" ".join([*chunks, "now"]))
