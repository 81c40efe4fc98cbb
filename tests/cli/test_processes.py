"""Two real ranks make the update that one does, and an interrupted run ends as an unbroken one."""

import os
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from unmt.data.translation_stream import TranslationStream
from unmt.systems.translation import TranslationSystem


def weights(output):
    return load_file(output / "model" / "weights.safetensors")


@pytest.fixture(scope="module")
def options(unmt):
    # Muon and Adam rescale rounding noise, so a small rate keeps the two runs comparable.
    rates = [f"system.{stage}.learning_rate=1e-4" for stage in ("pretraining", "training")]
    return ["model.dropout=0", *rates, *unmt.brief("pretraining", "training")]


@pytest.mark.parametrize(
    "launcher", [[], ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]]
)
def test_two_ranks_equal_one(unmt, options, tmp_path, launcher):
    one = unmt.train(*options)
    arguments = unmt.arguments(*options, "trainer.devices=2", f"cache_dir={tmp_path}/cache", output=tmp_path)
    subprocess.run([sys.executable, *launcher, "-m", "unmt", *arguments], check=True, timeout=400)
    assert not unmt.metrics(tmp_path)["stages"]["unmt"]["reused"]
    for name, value in weights(one).items():
        if not name.endswith("key_value.bias"):  # the keys' bias has no gradient but rounding noise
            torch.testing.assert_close(weights(tmp_path)[name], value, atol=1e-5, rtol=0, msg=name)
    scores = [unmt.metrics(output)["stages"]["xlm"]["held_out"] for output in (one, tmp_path)]
    assert scores[0] == pytest.approx(scores[1], rel=1e-4)


def test_a_terminated_run_fails_and_then_resumes_exactly(unmt, tmp_path, monkeypatch):
    options = ["system=unmt", *unmt.brief("training", steps=9), "system.training.validations=3"]
    unbroken = unmt.train(*options)
    options.append(f"cache_dir={tmp_path}/cache")
    steps, batches = [], TranslationStream.batches

    def terminating(self, step, shard):
        steps.append(step)
        if steps == [0, 1, 2, 3, 4]:
            os.kill(os.getpid(), signal.SIGTERM)
        return batches(self, step, shard)

    monkeypatch.setattr(TranslationStream, "batches", terminating)
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit) as stop:
        unmt.train(*options, output=tmp_path)
    signal.signal(signal.SIGTERM, handler)
    assert stop.value.code == 143 and not (tmp_path / "model").exists()
    steps.clear()
    unmt.train(*options, output=tmp_path)
    assert steps == [3, 4, 5, 6, 7, 8]
    torch.testing.assert_close(weights(tmp_path), weights(unbroken), atol=0, rtol=0)
    assert (tmp_path / "samples.jsonl").read_text() == (unbroken / "samples.jsonl").read_text()


def test_the_best_sound_checkpoint_is_kept(unmt, monkeypatch):
    scores, seen, validate = iter([None, 5.0, 3.0, None]), [], TranslationSystem.validate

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
