import codecs

import pytest
import sacrebleu

from unmt.corpora.demo import generate
from unmt.data.orthography import Orthography
from unmt.evaluation.round_trip import review
from unmt.evaluation.scores import score

TEXT = {language: lines for language, lines in generate(40, 0).items() if language != "en"}
ORTHOGRAPHIES = {language: Orthography.learn(lines) for language, lines in TEXT.items()}


def judged(translate, references=None):
    return review(
        lambda lines, src, tgt: [translate(line, src, tgt) for line in lines],
        [("de", "cs"), ("cs", "de")],
        TEXT,
        ORTHOGRAPHIES,
        references,
    )


def perfect(line, src, tgt):
    return TEXT[tgt][TEXT[src].index(line)]


def test_a_perfect_translator_scores_near_100():
    result = judged(perfect)
    assert result.score > 95
    assert result.metrics["target_language_rate/de-cs"] == 1


@pytest.mark.parametrize(
    ("translate", "fault"),
    [
        (lambda line, src, tgt: line, "copies 100%"),
        (lambda line, src, tgt: TEXT[tgt][0], "distinct"),
        (lambda line, src, tgt: "", "distinct"),
        (lambda line, src, tgt: codecs.encode(f"{line} " * 4, "rot13"), "4.00 times as long"),
    ],
)
def test_copying_and_collapse_get_no_score(translate, fault):
    result = judged(translate)
    assert result.score is None
    assert fault in result.faults[0]


def test_references_are_scored_but_never_select():
    wrong = {"cs": TEXT["cs"], "de": TEXT["de"][::-1]}

    good, bad = judged(perfect, TEXT), judged(perfect, wrong)
    assert good.metrics["bleu/cs-de"] == 100 > bad.metrics["bleu/cs-de"]
    assert good.score == bad.score == judged(perfect).score


def test_scores_are_sacrebleus():
    output = [line.upper() if i % 2 else TEXT["de"][0] for i, line in enumerate(TEXT["de"])]
    expected = sacrebleu.corpus_bleu(output, [TEXT["de"]], lowercase=True).score
    assert score(output, TEXT["de"])["bleu"] == round(expected, 2) > score(output, TEXT["de"])["bleu_cased"]
    assert score([""] * 40, TEXT["de"])["bleu"] == 0
    with pytest.raises(ValueError, match="39 translations but 40"):
        score(output[1:], TEXT["de"])
