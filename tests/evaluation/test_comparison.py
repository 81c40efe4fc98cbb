import pytest

from unmt.evaluation.comparison import compare, doubts

SOURCES = ["Das ist nicht der Hund des Mannes.", "Er sagte: „Komm her“, und ging."]
REFERENCES = ["That isn't the man's dog.", "He said: “Come here”, and left."]


def test_tokenised_bleu_is_multi_bleus_on_moses_tokens():
    """The figures are those of normalize-punctuation.perl, tokenizer.perl and multi-bleu.perl."""
    outputs = {
        "a": ["that isn't the woman's dog.", 'He said: "come here", and left.'],
        "b": ["That dog", "He left"],
    }
    a, b = compare(outputs, SOURCES, REFERENCES, "en")["systems"].values()
    assert (a["bleu_tokenized"], a["bleu_tokenized_cased"]) == (82.49, 55.89)
    assert b["bleu_tokenized"] == 0  # it has no smoothing


@pytest.mark.parametrize(
    ("lines", "doubt"),
    [
        (SOURCES, "more like the source"),
        ([REFERENCES[0], ""], "1 of its lines are blank"),
        (["That is n't the man 's dog .", "He said : come here , and left ."], "looks tokenised"),
    ],
)
def test_an_output_that_was_made_wrongly_is_doubted(lines, doubt):
    assert doubt in doubts(lines, SOURCES, REFERENCES)[0] and not doubts(REFERENCES, SOURCES, REFERENCES)


@pytest.mark.parametrize(
    ("code", "line", "tokenizer"),
    [
        ("zh", "一只狗在草地上奔跑。", "zh"),
        ("zho", "一只狗在草地上奔跑。", "zh"),
        ("th", "สุนัขวิ่งบนหญ้า", "char"),
    ],
)
def test_a_script_without_spaces_is_scored_whatever_its_language_is_called(code, line, tokenizer):
    [result] = compare({"a": [line[1:]]}, SOURCES[:1], [line], code)["systems"].values()
    assert f"tok:{tokenizer}|" in result["signature"] and min(result["bleu"], result["bleu_tokenized"]) > 70


def test_a_few_lines_give_no_p_value():
    systems = compare({"a": SOURCES, "b": REFERENCES}, SOURCES, REFERENCES, "en")["systems"]
    assert systems["b"]["bleu_p"] is None
