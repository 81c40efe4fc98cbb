import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unmt.data.ragged import Ragged
from unmt.errors import UserError
from unmt.smt.lm import query, read_arpa, write_arpa

SMALL = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.7\ta\t-0.2
-0.6\tb

\\2-grams:
-0.1\t<s> a
-0.3\ta b

\\end\\
"""

word = st.sampled_from("abc")
weights = st.tuples(st.floats(-3, 0), st.sampled_from([0, 0, -0.5, 0.25]))


def load(folder, text):
    (folder / "lm.arpa").write_bytes(text.encode())
    return read_arpa(folder / "lm.arpa")


def back_off(table, context, word):
    if (*context, word) in table:
        return table[*context, word][0]
    return table.get(context, (0, 0))[1] + back_off(table, context[1:], word)


@settings(derandomize=True, deadline=None)
@given(
    longer=st.dictionaries(st.lists(word, min_size=2, max_size=4).map(tuple), weights, max_size=25),
    unigram=weights,
    tokens=st.lists(word, max_size=12),
)
def test_any_set_of_ngrams_scores_as_the_format_defines(tmp_path_factory, longer, unigram, tokens):
    """Prefixes and suffixes are missing at random, and the lines are in no order."""
    table = {(word,): unigram for word in ("a", "<s>", "b", "</s>", "c")} | longer
    sections = [[f"{p} {' '.join(g)} {b}" for g, (p, b) in table.items() if len(g) == n] for n in range(1, 5)]
    lines = ["\\data\\", *(f"ngram {n}={len(section)}" for n, section in enumerate(sections, 1))]
    for n, section in enumerate(sections, 1):
        lines += [f"\\{n}-grams:", *section]
    folder = tmp_path_factory.mktemp("lm")
    lm = load(folder, "\n".join([*lines, "\\end\\"]))
    write_arpa(lm, folder / "again.arpa")
    for words in (tokens, [word for gram in longer for word in gram]):
        row = ("<s>", *words, "</s>")
        expected = sum(back_off(table, row[max(0, i - 3) : i], row[i]) for i in range(1, len(row)))
        for model in (lm, read_arpa(folder / "again.arpa")):
            assert model.score([words])[0] / math.log(10) == pytest.approx(expected, abs=1e-4)


def test_sentences_phrases_and_unknown_words(tmp_path):
    lm = load(tmp_path, SMALL)
    np.testing.assert_allclose(lm.score([["a", "b"], [], ["<s>"]]) / math.log(10), [-1.4, -1.5, -101.5], 1e-6)
    phrase = Ragged.from_rows([lm.ids(["a", "b"])])
    assert lm.score_ids(phrase, bounded=False)[0] / math.log(10) == pytest.approx(-1)


def test_a_state_keeps_only_what_can_change_a_score(tmp_path):
    lm = load(tmp_path, SMALL)
    a, b = lm.ids(["a", "b"]).tolist()
    after_a = query(lm.automaton, lm.automaton.start, a)[1]
    assert after_a == query(lm.automaton, 0, a)[1] != 0
    assert query(lm.automaton, after_a, b)[1] == 0


def test_other_tools_layouts_are_read(tmp_path):
    text = "A comment\n" + SMALL.replace("\t", "  ").replace("\n", " \r\n").replace("-99", "-inf")
    lm = load(tmp_path, text.replace(" b", " 1\u00a0000"))
    assert lm.score([["a", "1\u00a0000"]]) == load(tmp_path, SMALL).score([["a", "b"]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "not an ARPA file"),
        ("ngram 2=2", "ngram 3=2", "line 3: expected ngram 2="),
        ("ngram 2=2", "ngram 2=5", "line 15: found 2 2-grams, but the header declares 5"),
        ("\\2-grams:", "\\3-grams:", "line 11: expected"),
        ("-0.3\ta b", "-0.3\ta", "line 13: expected a log probability"),
        ("-0.3\ta b", "-0.3\ta b 1 2", "line 13: expected a log probability"),
        ("-0.3\ta b", "x\ta b", "line 13: expected a log probability"),
        ("-0.3\ta b", "nan\ta b", "line 13: a weight"),
        ("-0.3\ta b", "-0.3\ta z", "line 13: 'z' is not among"),
        ("-0.3\ta b", "-0.3\t<s> a", "line 12: this 2-gram is listed twice"),
        ("</s>", "c", "</s> is not among"),
        ("\\end\\", "", "ends in its 2-grams"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, old, new, message):
    with pytest.raises(UserError, match=rf"lm\.arpa.*{message}"):
        load(tmp_path, SMALL.replace(old, new))
