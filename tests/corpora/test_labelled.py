from collections import Counter

import numpy as np
import pytest

from unmt.corpora.labelled import Example, hold_out, labels_of, read_examples
from unmt.data.subwords import END, POSITIONS, START
from unmt.errors import UserError
from unmt.models.classifier import framed

ROWS = [('Er sagt "ja".', "talk"), ("Ein Hund bellt.", "photo"), ('"Nein", ruft sie.', "talk")]
PLAIN = "".join(f"{text}\t{label}\n" for text, label in ROWS)
QUOTED = '"Er sagt ""ja""."\ttalk\nEin Hund bellt.\tphoto\n"""Nein"", ruft sie."\ttalk\n'


@pytest.fixture
def read(tmp_path):
    def run(content, language="de"):
        (tmp_path / "a.tsv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_examples(tmp_path / "a.tsv", language, Counter())

    return run


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        QUOTED,
        QUOTED.replace("Ein Hund bellt.", '"Ein Hund\nbellt."'),
        QUOTED.replace("Ein Hund bellt.\tphoto", '"Ein Hund\tbellt."\t"photo"'),
        "\ufeffText\tLabel\r\n" + PLAIN.replace("\n", "\r\n"),
        "\n\t\n" + PLAIN.replace("\n", " \t\t\n\n"),
        "text\tlabel\n" + PLAIN.replace("photo\n", "photo\ntext\tlabel\n\tphoto\n"),
        "\tlabel\tsentence\tnote\n"
        + "".join(f"{i}\t{label}\t{text}\n" for i, (text, label) in enumerate(ROWS)),
    ],
)
def test_files_as_people_save_them_read_the_same(read, content):
    assert [(*example.texts, example.label) for example in read(content)] == ROWS


@pytest.mark.parametrize("texts", [['"Er geht', "a b", 'und kommt"'], ['"Ja."', 'Er sagt "nein".', "a b"]])
def test_plain_quotation_marks_stay_text(read, texts):
    assert [example.texts[0] for example in read("".join(f"{text}\tx\n" for text in texts))] == texts


def test_xnlis_training_and_test_files_agree(read):
    training = read('premise\thypo\tlabel\n" Er geht\tEr bleibt\tcontradictory\n')
    test = read(
        "language\tgold_label\tsentence1_binary_parse\tsentence1\tsentence2\tlabel1\tmatch\n"
        "cs\tcontradiction\t\tJde.\tStojí.\tneutral\tTrue\n"
        "cs\t-\t\tJde.\tSpí.\tneutral\tTrue\n",
        None,
    )
    assert training == [Example(('" Er geht', "Er bleibt"), "contradiction", "de", 2)]
    assert test == [Example(("Jde.", "Stojí."), "contradiction", "cs", 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text\tlabel\n", "no examples"),
        (PLAIN.replace("\t", ";"), "line 1: no tab"),
        (PLAIN.replace("\tphoto", ""), "line 2: 1 columns"),
        (PLAIN.replace("Hund ", "Hund\t"), "line 2: 3 columns"),
        ("label\ttext\n\tEin Hund\n", "line 2: no label"),
        ("review\tlabel\n" + PLAIN, "line 1: a header without"),
        ("".join(f"{label}\t{text}\n" for text, label in ROWS), "column 1 does not look like text"),
        ("".join(f"{i}\t{text}\t{label}\n" for i, (text, label) in enumerate(ROWS)), "column 1 does not"),
        ("".join(f"doc-{i}\t{text}\t{label}\n" for i, (text, label) in enumerate(ROWS)), "column 1 does not"),
        ((PLAIN + "Tür\tx\n").encode("cp1252"), "line 4: .* not UTF-8"),
        ("Satz\tArt\n" + PLAIN, "line 1: no other row has the label 'Art'"),
        (PLAIN + "Ein Satz.\tTalk\n", "line 4: the label 'Talk' was 'talk'"),
        (PLAIN + "Ein Satz.\ttalk.\n", "line 4: the label 'talk.' was 'talk'"),
        (PLAIN.replace("photo", "talk"), "every example has the label"),
    ],
)
def test_what_cannot_be_read_is_refused_by_line(read, content, message):
    with pytest.raises(UserError, match=message):
        labels_of(read(content), "a.tsv")


def test_pairs_are_read_with_a_question_column_or_without_spaces(read):
    assert read("question\tsentence\tlabel\nWer?\tEr.\tx\n")[0].texts == ("Wer?", "Er.")
    assert len(read("".join(f"他走了\t他{verb}了\t{verb}\n" for verb in "来去睡"))) == 3


def test_a_premise_is_held_out_with_all_its_hypotheses_in_any_order():
    examples = [Example((f"p{i // 3}", f"h{i}"), "x", "de", i) for i in range(300)]
    held_out = hold_out(examples)
    assert list(Counter(example.texts[0] for example in held_out).values()) == [3] * 10
    assert hold_out(examples[::-1]) == held_out[::-1]


@pytest.mark.parametrize(
    ("lengths", "kept"), [([5], [5]), ([900], [254]), ([900, 3], [250, 3]), ([900, 200], [126, 126])]
)
def test_a_long_example_loses_the_end_of_its_longer_text(lengths, kept):
    (row,) = framed([[np.full(length, 9) for length in lengths]])
    assert row.tolist() == [START, *(piece for count in kept for piece in [9] * count + [END])]
    assert len(row) <= POSITIONS
