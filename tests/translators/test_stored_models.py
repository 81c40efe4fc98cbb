"""Models stored by an earlier version still open. The archives hold tiny demo models: never remake them."""

import pytest

import unmt
from unmt.translators.classifier import Classifier

SENTENCE = "Die alten Männer suchen eine schwere Tasche."


@pytest.mark.parametrize(
    ("archive", "expected"),
    [
        ("format1/neural", "Voják sedí u jezera."),
        ("format1/phrase_based", "Starý muž hledá těžkou těžkou tašku."),
        ("format2/hybrid", "Starý muž hledá těžkou tašku."),
        ("format2/pivot", "Večer že na zahradě."),
        ("format2/exported", "Voják sedí u jezera."),
        ("format2/gru", "Silný muž hledá silný muž"),
        ("format3/neural", "Muž muž muž muž"),
    ],
)
def test_a_stored_model_translates_as_it_did(stored, archive, expected):
    translation = unmt.load(stored(archive)).translate(SENTENCE, "de", "cs")
    assert translation.startswith(expected)  # some go on repeating themselves


def test_a_stored_classifier_gives_the_probabilities_that_it_did(stored):
    classifier = Classifier.load(stored("format2/classifier"))  # its weights are random
    assert classifier.probabilities([SENTENCE, "Hund"], "de")[:, 0] == pytest.approx(
        [0.64836, 0.6468], abs=1e-4
    )
