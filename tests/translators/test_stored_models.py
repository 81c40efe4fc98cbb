"""Models stored by an earlier version still open. The archives hold tiny demo models: never remake them."""

import tarfile
from pathlib import Path

import pytest

import unmt


@pytest.mark.parametrize(
    ("archive", "expected"),
    [
        ("format1/neural", "Voják sedí u jezera."),
        ("format1/phrase_based", "Starý muž hledá těžkou těžkou tašku."),
        ("format2/hybrid", "Starý muž hledá těžkou tašku."),
        ("format2/pivot", "Večer že na zahradě."),
        ("format2/gru", "Silný muž hledá silný muž"),
    ],
)
def test_a_stored_model_translates_as_it_did(tmp_path, archive, expected):
    with tarfile.open(Path(__file__).parent / f"{archive}.tar.xz") as file:
        file.extractall(tmp_path, filter="data")
    translation = unmt.load(tmp_path).translate("Die alten Männer suchen eine schwere Tasche.", "de", "cs")
    assert translation.startswith(expected)  # the GRU goes on repeating itself
