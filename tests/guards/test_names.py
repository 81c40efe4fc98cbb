import pytest

from unmt.data.orthography import Orthography
from unmt.data.words import tokenize
from unmt.guards.names import find_names, tokens_to_copy

ENGLISH = Orthography.learn(
    ["On Monday the brown dog and the cook see the sea, and it is new."] * 30
    + ["See Peter in a hat on her way home."]
)
GERMAN = Orthography.learn(
    ["Am Montag sehen der Hund und der Koch die See."] * 30 + ["Da ist Peter - im Regen."]
)


@pytest.mark.parametrize(
    ("sentence", "languages", "expected"),
    [
        (
            "Peter and Mr Brown see the dog in New York on Monday.",
            (ENGLISH, GERMAN),
            "Peter Mr Brown New York",
        ),
        ("The Brown Dog And The Cook", (ENGLISH, GERMAN), ""),
        ("Der Koch sieht Peter und die See im Regen.", (GERMAN, ENGLISH), "Peter"),
        ("Der Hund - bei -5 und 3 . 2 auf hund.de/Ball.", (GERMAN, ENGLISH), "- . hund.de/Ball"),
    ],
)
def test_names_rare_symbols_and_cased_literals_are_copied(sentence, languages, expected):
    tokens = tokenize(sentence)
    copied = [token for token, copy in zip(tokens, tokens_to_copy(tokens, *languages), strict=True) if copy]
    assert copied == expected.split()


def test_a_common_word_with_a_capital_is_a_name_in_prose_but_a_label_in_a_manual():
    prose, target = ["to je malý černý pes a to je on"] * 40, Orthography.learn(["Das ist gut."])
    manual = prose + ["zvolte Černý nebo Malý"] * 10
    for text, is_name in (prose, True), (manual, False):
        assert find_names(["to", "je", "Černý"], Orthography.learn(text), target) == [False, False, is_name]
