import subprocess
import sys
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt import Translator, UserError
from unmt.data.text import normalize


class Shouter(Translator):
    directions = (("a", "b"),)
    load = save = with_beam = None

    def fits(self, sentence):
        return len(sentence) <= 20

    def translate_sentences(self, sentences, src, tgt):
        assert all(sentence and self.fits(sentence) for sentence in sentences)
        return [sentence.upper().replace(" ", "\n") for sentence in sentences]


@given(st.lists(st.text("abc .!\r\u2028", max_size=80), max_size=8))
def test_lines_come_back_in_order_whole_and_one_for_one(lines):
    output = Shouter().translate(lines, "a", "b")
    assert [line.replace(" ", "") for line in output] == [
        normalize(line).upper().replace(" ", "") for line in lines
    ]


def test_a_string_keeps_its_line_breaks():
    assert Shouter().translate("one two\n\nthree", "a", "b") == "ONE TWO\n\nTHREE"


def test_text_with_no_words_is_copied():
    lines = ["https://a.example/a/long/address?of=1", "12:30 - 14:00", "***"]
    assert Shouter().translate(lines, "a", "b") == lines


def test_endless_input_is_streamed():
    assert list(islice(Shouter().stream((f"line {i}" for i in count()), "a", "b"), 2)) == ["LINE 0", "LINE 1"]


def test_an_unknown_direction_is_refused_at_once():
    with pytest.raises(UserError, match="cannot translate b to a; it translates a to b"):
        Shouter().stream([], "b", "a")


def test_help_imports_no_heavy_library():
    shown = subprocess.run([sys.executable, "-X", "importtime", "-m", "unmt", "--help"], capture_output=True)
    assert b"translate" in shown.stdout and b"argparse" in shown.stderr
    assert b"numpy" not in shown.stderr and b"hydra" not in shown.stderr
