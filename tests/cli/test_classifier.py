import io
import sys

import pytest
from safetensors.torch import load_file

import unmt as package
from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.corpora.demo.subjects import subject_of
from unmt.translators.classifier import Classifier

TEXT = generate(500, 3)
LABELS = list(map(subject_of, TEXT["en"]))
SWAPPED = {"adult": "child", "child": "animal", "animal": "adult"}


def write(path, header, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]), encoding="utf-8")
    return path


def options(folder, model, steps):
    return [
        *("system=xlm_classifier", "data=labelled", "data.src=de", f"data.train={folder / 'train.tsv'}"),
        *(f"system.pretrained={model}", f"system.training.steps={steps}", "system.training.validations=1"),
        "trainer.precision=32-true",
    ]


@pytest.fixture
def classify(monkeypatch, capsysbinary):
    def run(text, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        capsysbinary.readouterr()
        main(["classify", *map(str, arguments)])
        return capsysbinary.readouterr().out.decode()

    return run


@pytest.fixture(scope="module")
def demo(unmt):
    return unmt.train("system=xlm_classifier", "system.pretraining.steps=150", "system.training.steps=80")


def test_the_demo_learns_in_german_and_transfers_to_czech(unmt, demo):
    metrics = unmt.metrics(demo)
    assert metrics["supervision"] == "labels (de)"
    assert list(metrics["held_out"]) == ["accuracy/de"]
    assert metrics["test"]["de"]["accuracy"] > 90
    assert metrics["test"]["cs"]["accuracy"] > metrics["test"]["cs"]["majority"] + 10


def test_the_command_labels_line_by_line_as_python_does(demo, classify):
    labels = Classifier.load(demo / "model").classify(TEXT["cs"][:20], "cs")
    output = classify("\n" + "\r\n".join(TEXT["cs"][:20]), demo / "model", "--language", "cs")
    assert output.split("\n") == ["", *labels, ""]
    assert classify("\n", demo / "model", "--language", "cs") == "\n"
    with pytest.raises(SystemExit, match="cannot read fr; it knows cs and de"):
        classify("", demo / "model", "--language", "fr")
    with pytest.raises(package.UserError, match="classif"):
        package.load(demo / "model")


def test_a_hub_model_learns_pairs_with_no_monolingual_text(unmt, tiny_hub, tmp_path, classify):
    hints = {"adult": "Mann ", "child": "Junge ", "animal": "Hund "}  # easy enough for random weights
    rows = [(text, hints[label] * 12, label) for text, label in zip(TEXT["de"], LABELS, strict=True)]
    write(tmp_path / "train.tsv", ["premise", "hypo", "label"], rows)
    header = ["language", "gold_label", "sentence1", "sentence2"]
    test = write(
        tmp_path / "test.tsv", header, [(code, c, a, b) for code in ("de", "sw") for a, b, c in rows[:60]]
    )
    output = unmt.train(
        *options(tmp_path, tiny_hub("bert"), 60), f"data.test={test}", "system.training.learning_rate=0.002"
    )
    metrics = unmt.metrics(output)
    assert metrics["supervision"] == f"labels (de), outside pretraining ({tiny_hub('bert')})"
    assert metrics["stages"]["examples"]["dropped"] == {"training rows that a test file has": 60}
    assert metrics["test"]["de"] == metrics["test"]["sw"]
    assert metrics["test"]["de"]["majority"] == pytest.approx(100 * LABELS[:60].count("adult") / 60)
    assert metrics["test"]["de"]["accuracy"] > metrics["test"]["de"]["majority"] + 5
    label, probability = classify("Der Mann sagt:\tJa.", output / "model", "--scores").split("\t")
    assert label in SWAPPED and 1 / 3 <= float(probability) <= 1
    with pytest.raises(SystemExit, match="line 2: this model labels two texts"):
        classify("a\tb\nc\n", output / "model")


def test_other_languages_labels_neither_train_nor_select(unmt, tmp_path):
    earlier = unmt.train("system=xlm", *unmt.brief("pretraining")) / "model"
    weights = []
    for other in (LABELS, [SWAPPED[label] for label in LABELS]):
        rows = [
            (language, text, label)
            for language, labels in (("de", LABELS), ("cs", other), ("en", other))
            for text, label in zip(TEXT[language], labels, strict=True)
        ]
        for name, part in (("train", rows[0::3]), ("valid", rows[1::3]), ("test", rows[2::3])):
            write(tmp_path / f"{name}.tsv", ["language", "text", "label"], part)
        files = [f"data.{name}={tmp_path / name}.tsv" for name in ("valid", "test")]
        output = unmt.train(*options(tmp_path, earlier, 4), *files)
        weights.append(load_file(output / "model" / "weights.safetensors"))
    assert all(value.equal(weights[1][name]) for name, value in weights[0].items())
    metrics = unmt.metrics(output)
    assert list(metrics["test"]) == ["cs", "de"]
    assert metrics["warnings"][-1].endswith("not pretrained on them: en")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "pretraining needs data.tgt"),
        (["data.test=train.tsv"], "train.tsv has no language column"),
        (["data.test_src=odd.tsv"], "odd.tsv, line 2: the label 'plant'"),
        (["data.test_tgt=odd.tsv"], "data.tgt must be set"),
        (["system=usmt"], "data=labelled is for system=xlm_classifier"),
    ],
)
def test_bad_input_is_refused_before_training(unmt, tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "train.tsv", ["text", "label"], zip(TEXT["de"], LABELS, strict=True))
    write(tmp_path / "odd.tsv", ["text", "label"], [("Ein Baum.", "plant")])
    with pytest.raises(SystemExit, match=message):
        unmt.train("system=xlm_classifier", "data=labelled", "data.src=de", "data.train=train.tsv", *given)
