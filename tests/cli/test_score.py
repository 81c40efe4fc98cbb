"""Comparing models and output files on one test set."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from unmt.cli.main import main
from unmt.cli.score import named, read_output
from unmt.errors import UserError


@pytest.fixture
def evaluate(files):
    def run(*models):
        data = ["data=text", "data.src=de", "data.tgt=cs", f"data.test={files}/test"]
        main(["evaluate", *models, *data, f"cache_dir={files}/cache", f"output_dir={files}/out"])
        return json.loads((files / "out/metrics.json").read_text())

    return run


def spoil(files, name, every):
    """The reference, with the words of some lines reversed."""
    lines = (files / "test.cs").read_text().splitlines()
    spoilt = [" ".join(line.split()[::-1]) if n % every == 0 else line for n, line in enumerate(lines)]
    (files / name).write_text("\n".join(spoilt) + "\n")
    return files / name


def test_scores_intervals_and_p_values_are_those_of_sacrebleus_command(files, evaluate):
    outputs = [
        spoil(files, name, every) for name, every in (("2024_01", 3), ("čeština (1).txt", 4), ("c", 9))
    ]
    found = evaluate(f"model=[{','.join(map(str, outputs))}]")["comparison"]["de-cs"]
    options = ["-m", "bleu", "chrf", "-lc", "--paired-bs", "-f", "text", "-w", "2", "-q"]
    command = [sys.executable, "-m", "sacrebleu", files / "test.cs", "-i", *outputs, *options]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert list(found["systems"]) == [path.name for path in outputs]
    ours = [
        [system[key + part] for part in ("", "_ci", "_p")]
        for system in found["systems"].values()
        for key in ("bleu", "chrf")
    ]
    theirs = re.findall(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)", printed)
    assert [(f"{score:.2f}", f"{interval:.2f}") for score, interval, _ in ours] == theirs
    assert [f"{p:.4f}" for *_, p in ours[2:]] == re.findall(r"\(p = ([\d.]+)\)", printed)
    assert all(signature in printed for signature in found["signatures"].values())


def test_models_of_one_name_and_a_file_stay_apart(usmt, files, evaluate):
    for folder in ("a/run", "b/run"):
        shutil.copytree(usmt / "model", files / folder / "model")
    metrics = evaluate(*(f"model={files}/{name}" for name in ("a/run/model", "test.de", "b/run/model")))
    forward, backward = (metrics["comparison"][direction]["systems"] for direction in ("de-cs", "cs-de"))
    assert list(forward) == ["a/run", "test.de", "b/run"] and list(backward) == ["a/run", "b/run"]
    assert [system["bleu_p"] for system in forward.values()] == [None, 0.001, 1.0]
    assert [system["supervision"] for system in forward.values()] == ["none", "unknown", "none"]
    assert (
        len(metrics["warnings"]) == 1
        and "test.de, de-cs: it is more like the source" in metrics["warnings"][0]
    )
    with (files / "out/side_by_side.de-cs.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({system["file"] for system in forward.values()}) == 3
    for name, system in forward.items():
        assert [row[name] for row in rows] == Path(system["file"]).read_text().splitlines()


def test_an_output_file_is_never_overwritten(usmt, files, evaluate):
    (files / "out").mkdir()
    given = spoil(files, "out/test.de-cs.1.txt", 2)
    with pytest.raises(SystemExit, match="is an input of this run"):
        evaluate(f"model=[{usmt}/model,{given}]")


def test_names_are_short_and_distinct(tmp_path):
    paths = [tmp_path / name for name in ("x/model", "x", "y/model", "z/y")]
    for path in paths:
        path.mkdir(parents=True, exist_ok=True)
    assert list(named(paths)) == ["model", "x", f"{tmp_path.name}/y", "z/y"]
    with pytest.raises(UserError, match="given twice"):
        named([paths[0], tmp_path / "y/../x/model"])
    with pytest.raises(UserError, match="several are given as"):
        named([tmp_path / "x,y"])


@pytest.mark.parametrize(
    "saved", [b"a\n\nc\n", b"\xef\xbb\xbfa\n\nc", b"a\r\n\r\nc\r\n", b"a \n \nc\n\n\n"], ids=range(4)
)
@pytest.mark.parametrize("blank", [0, 2])
def test_an_output_file_reads_the_same_however_it_was_saved(tmp_path, saved, blank):
    (tmp_path / "out").write_bytes(saved)
    assert read_output(tmp_path / "out", ["1", "2", "3"] + [""] * blank) == ["a", "", "c"] + [""] * blank


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"a\nb\n", "has 2 lines but the test set has 3$"),
        (b"title\na\nb\nc\n", "has 4 lines but the test set has 3$"),
        (b"a\n\nb\n\nc\n", "has 5 lines but the test set has 3; 2 are blank, the first being line 2"),
        (b"\n\n\n", "is empty"),
        ("a\nb\nč\n".encode("cp1250"), "line 3: byte 0xe8 is not UTF-8"),
    ],
)
def test_an_output_file_that_does_not_fit_is_refused_with_the_cause(tmp_path, saved, cause):
    (tmp_path / "out").write_bytes(saved)
    with pytest.raises(UserError, match=cause):
        read_output(tmp_path / "out", ["1", "2", "3"])
