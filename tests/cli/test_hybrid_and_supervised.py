"""The hybrid, and the supervised and pivot systems."""

import csv
import shutil

import pytest

import unmt as api
from unmt.data.text import read_lines
from unmt.translators.folder import supervision_of

LEARNS = ["system.training.steps=200", "system.training.validations=1", "data.sentences=1500"]


def bleu(unmt, output):
    return [scores["bleu"] for scores in unmt.metrics(output)["test"].values()]


def objectives(output, stage):
    with (output / "metrics.csv").open() as file:
        return {name.split("/")[2] for name in next(csv.reader(file)) if name.startswith(f"{stage}/loss/")}


def test_the_hybrid_beats_its_start(unmt, usmt):
    output = unmt.train("system=hybrid", "system.refinement.rounds=2", *LEARNS[:2])
    assert unmt.metrics(output)["stages"]["usmt.2"]["reused"]
    assert unmt.metrics(output)["supervision"] == "none"
    assert objectives(output, "nmt") == {"synthetic", "back_translation"}
    assert all(after > before for before, after in zip(bleu(unmt, usmt), bleu(unmt, output), strict=True))


@pytest.mark.usefixtures("short_outputs")
def test_a_network_that_has_learnt_nothing_does_the_hybrid_no_harm(unmt, usmt):
    output = unmt.train("system=hybrid", "system.refinement.rounds=2", *unmt.brief("training")[1:])
    assert bleu(unmt, output) == bleu(unmt, usmt)


def test_the_plain_hybrid_trains_one_direction_on_synthetic_text(unmt, usmt):
    options = ["system.iterative=false", "system.rerank=false", "system.refinement.rounds=2"]
    output = unmt.train("system=hybrid", *options, *LEARNS[:2])
    assert objectives(output, "nmt") == {"synthetic"}
    assert api.load(output / "model" / "neural").directions == [("de", "cs")]
    assert unmt.metrics(output)["test"]["de-cs"]["bleu"] > 20
    assert unmt.metrics(output)["test"]["cs-de"] == unmt.metrics(usmt)["test"]["cs-de"]


def test_supervised_learns_the_demo_and_selects_on_its_references(unmt):
    output = unmt.train("system=supervised", *LEARNS)
    metrics = unmt.metrics(output)
    assert (
        min(bleu(unmt, output)) > 20 and metrics["supervision"] == "parallel text (cs-de), validation pairs"
    )
    assert objectives(output, "supervised") == {"parallel"}
    stage = metrics["stages"]["supervised"]
    assert stage["score"] == pytest.approx(
        (stage["held_out"]["chrf/cs-de"] + stage["held_out"]["chrf/de-cs"]) / 2
    )


@pytest.mark.usefixtures("short_outputs")
def test_supervised_learns_from_monolingual_text_in_every_way(unmt):
    options = [f"system.{name}=true" for name in ("pretrain", "back_translation", "copied", "denoising")]
    options += [
        "system.rounds=1",
        "system.objectives.tags=true",
        *unmt.brief("pretraining", "training", steps=16),
    ]
    output = unmt.train("system=supervised", *options)
    assert objectives(output, "xlm") == {"mlm", "tlm"}
    assert objectives(output, "supervised") == {"parallel", "back_translation", "copied", "denoising"}
    assert objectives(output, "supervised.1") == objectives(output, "supervised") | {"synthetic"}


def test_a_pivot_model_is_one_folder_that_runs_its_legs_in_series(unmt, tmp_path):
    output = unmt.train("system=pivot", "system.pretraining.steps=20", *LEARNS, "data.sentences=3000")
    assert min(bleu(unmt, output)) > 20
    assert unmt.metrics(output)["supervision"] == "parallel text (cs-en), parallel text (de-en)"
    assert "parallel text (cs-en)" in supervision_of(output / "model" / "first")
    pivot = api.load(shutil.move(output / "model", tmp_path))
    text = "Die alten Männer suchen eine schwere Tasche."
    assert pivot.translate(text, "de", "cs") == pivot.translate(pivot.translate(text, "de", "en"), "en", "cs")


@pytest.mark.usefixtures("short_outputs")
def test_a_pivot_takes_the_users_own_two_corpora(unmt, files):
    options = [
        "system=pivot",
        "data=text",
        "data.src=de",
        "data.tgt=cs",
        *unmt.brief("pretraining", "training")[1:],
    ]
    with pytest.raises(SystemExit, match=r"needs data\.pivot"):
        unmt.train(*options)
    shutil.copy(files / "mono.de", files / "first.de")
    shutil.copy(files / "mono.cs", files / "second.cs")
    for name in ("first", "second"):
        shutil.copy(files / "mono.en", files / f"{name}.en")
    options += ["data.pivot=en", f"data.parallel_src={files}/first"]
    with pytest.raises(
        SystemExit, match=r"data\.parallel_tgt must be the prefix of PREFIX\.cs and PREFIX\.en"
    ):
        unmt.train(*options)
    stages = unmt.metrics(unmt.train(*options, f"data.parallel_tgt={files}/second"))["stages"]
    assert 1000 < stages["parallel.de+en"]["pairs"] <= len(list(read_lines(files / "first.de")))
