"""An interrupted run ends as an unbroken one, and a run keeps its best weights."""

import csv
import errno
import os
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from unmt.systems.translation import TranslationSystem


def weights(output):
    return load_file(output / "model" / "weights.safetensors")


def losses(output):
    with (output / "metrics.csv").open() as file:
        return [{name: row[name] for name in row if "/loss/" in name} for row in csv.DictReader(file)]


def test_a_run_stopped_by_signals_and_a_full_disk_fails_each_time_and_resumes_exactly(
    unmt, tmp_path, monkeypatch
):
    options = ["system=unmt", *unmt.brief("training", steps=12), "system.training.validations=2"]
    unbroken = unmt.train(*options)
    options.append(f"cache_dir={tmp_path}/cache")
    steps, loss, signals = [], TranslationSystem.loss, {2: signal.SIGTERM, 7: signal.SIGINT}

    def interrupted(self, batch):
        steps.append(self.step)
        if self.step in signals:
            os.kill(os.getpid(), signals.pop(self.step))
        return loss(self, batch)

    def attempt():
        steps.clear()
        with pytest.raises(SystemExit) as stop:
            unmt.train(*options, output=tmp_path)
        assert not (tmp_path / "model").exists()
        assert [path.name for path in tmp_path.glob("cache/Translation-*/scratch/*")] == ["checkpoint.pt"]
        return stop.value.code, steps[0], steps[-1]

    def full(value, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(TranslationSystem, "loss", interrupted)
    assert attempt() == (143, 0, 2)
    assert attempt() == (130, 3, 7)
    with monkeypatch.context() as patch:
        patch.setattr(torch, "save", full)
        message, first, _ = attempt()
    assert message.startswith("error: no space left for") and "\n" not in message and first == 8
    unmt.train(*options, output=tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(unbroken), atol=0, rtol=0)
    assert losses(tmp_path) == losses(unbroken)
    for name in ("samples.jsonl", "test.de-cs.txt"):
        assert (tmp_path / name).read_bytes() == (unbroken / name).read_bytes()
    assert not list(tmp_path.glob("cache/*/scratch"))


def test_the_best_sound_checkpoint_is_kept(unmt, monkeypatch):
    scores, seen, validate = iter([float("nan"), 5.0, 3.0, None]), [], TranslationSystem.validate

    def scripted(self):
        seen.append(self.model.output_bias.detach().clone())
        result = validate(self)
        return type(result)(next(scores), result.metrics, result.summary)

    monkeypatch.setattr(TranslationSystem, "validate", scripted)
    output = unmt.train("system=unmt", *unmt.brief("training"), "system.training.validations=4")
    assert unmt.metrics(output)["stages"]["unmt"]["selected_step"] == 2
    assert torch.equal(weights(output)["output_bias"], seen[1])


def test_a_persistently_non_finite_loss_stops_the_run(unmt, monkeypatch):
    loss = TranslationSystem.loss
    monkeypatch.setattr(
        TranslationSystem, "loss", lambda self, batch: loss(self, batch)._replace(weight=float("nan"))
    )
    with pytest.raises(SystemExit, match="not finite for 10 updates"):
        unmt.train("system=unmt", *unmt.brief("training", steps=12))


def test_a_run_that_is_ended_between_two_stages_leaves_nothing_to_warn_of(unmt, tmp_path):
    script = (
        "import os, sys; from unmt.cli.main import main; from unmt.stages.text import Monolingual; "
        "Monolingual.run = lambda *_: os.kill(os.getpid(), 15); main(sys.argv[1:])"
    )
    arguments = unmt.arguments("data.sentences=200", f"cache_dir={tmp_path}/cache", output=tmp_path / "out")
    ended = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert ended.returncode == -signal.SIGTERM
    assert "done in" in ended.stderr and "Warning" not in ended.stderr
