"""Sweeps, their launchers and their loggers."""

import csv
import json
import os
import socket
import struct
from unittest import mock

import pytest
import yaml

from unmt.cli.main import main
from unmt.models import seq2seq
from unmt.streams.translation import TranslationStream


def table(sweep):
    with (sweep / "comparison.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def options(unmt, monkeypatch):
    search = seq2seq.beam_search  # a network that has learnt nothing would write on and on
    monkeypatch.setattr(
        seq2seq, "beam_search", lambda net, limits, *rest: search(net, limits.clamp(max=3), *rest)
    )
    return ["system=unmt", *unmt.brief("training"), "system.training.tokens=300"]


def test_a_sweep_ends_with_one_table_that_shows_failures_and_supervision(unmt, tmp_path, capsys):
    with pytest.raises(SystemExit, match="seed=-1"):
        unmt.train("-m", "seed=-1,1", "system=word_by_word,smt", "data.sentences=1500", output=tmp_path)
    rows, printed = table(tmp_path), capsys.readouterr().out
    assert [(row["seed"], row["system"], row["status"][:6], row["supervision"][:8]) for row in rows] == [
        ("'-1", "word_by_word", "failed", ""),  # text, whatever a spreadsheet would make of it
        ("'-1", "smt", "failed", ""),
        ("1", "word_by_word", "done", "none"),
        ("1", "smt", "done", "parallel"),
    ]
    assert float(rows[3]["bleu de-cs"]) == unmt.metrics(tmp_path / "3")["test"]["de-cs"]["bleu"]
    assert "data.sentences" not in rows[0] and printed.count("selection_score") == 1

    unmt.train("-m", "system=word_by_word", "data.sentences=1500", output=tmp_path)
    assert len(table(tmp_path)) == 1


def test_optuna_maximises_the_selection_score(unmt):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = [
        "hydra/sweeper=optuna",
        "hydra/sweeper/sampler=grid",
        "system.pretraining.learning_rate=1e-6,1e-2",
    ]
    sweep = unmt.train("-m", "system=xlm", *unmt.brief("pretraining"), *search)
    scores = [float(row["selection_score"]) for row in table(sweep)]
    best = yaml.safe_load((sweep / "optimization_results.yaml").read_text())
    assert best["best_value"] == max(scores) > min(scores)
    assert best["best_params"] == {"system.pretraining.learning_rate": 0.01}


def test_submitit_runs_jobs_at_once_and_each_common_stage_is_built_by_one(unmt, tmp_path):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    options = ["system=word_by_word", "data.sentences=1500"]
    alone = unmt.train(*options)
    sweep = unmt.train(
        "-m", "hydra/launcher=local", *options, "system.search.beam=100,50", f"cache_dir={tmp_path}/cache"
    )
    assert [row["status"] for row in table(sweep)] == ["done", "done"]
    assert (sweep / "0" / "test.de-cs.txt").read_text() == (alone / "test.de-cs.txt").read_text()
    first, second = (unmt.metrics(sweep / job)["stages"] for job in "01")
    assert all(first[name]["reused"] != second[name]["reused"] for name in first.keys() - {"word_by_word"})


def test_the_slurm_launcher_asks_for_a_task_and_a_gpu_per_rank(unmt):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    with mock.patch("submitit.AutoExecutor") as executor:
        unmt.train("-m", "hydra/launcher=slurm", "trainer.devices=8", "trainer.num_nodes=2")
    asked = executor.return_value.update_parameters.call_args.kwargs
    assert [asked[key] for key in ("nodes", "tasks_per_node", "gpus_per_node")] == [2, 8, 8]


def wandb_records(output):
    """An offline run's file is a LevelDB log: blocks of 32 KiB, with a header before each part of a record."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = output.glob("wandb/offline-run-*/*.wandb")
    data, at, parts, records = path.read_bytes(), 7, b"", []
    while at + 7 <= len(data):
        _, size, kind = struct.unpack_from("<IHB", data, at)
        parts, at = parts + data[at + 7 : at + 7 + size], at + 7 + size
        at += -at % 32768 if -at % 32768 < 7 else 0
        if kind in (1, 4):  # whole, or the last part
            records.append(Record.FromString(parts))
            parts = b""
    config = {item.key: json.loads(item.value_json) for record in records for item in record.config.update}
    rows = [
        {(item.key or item.nested_key[0]): json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    return next(record.run for record in records if record.HasField("run")), rows, config


def test_a_resumed_job_continues_its_wandb_run_and_another_job_gets_its_own(unmt, options, tmp_path):
    pytest.importorskip("wandb")
    options += ["logger=wandb", "logger.offline=true", "system.training.validations=2"]
    folders = dict.fromkeys(["WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"], str(tmp_path))
    batches = TranslationStream.batches

    def crashing(self, step, shard):
        return batches(self, step, shard) if step < 3 else 1 / 0

    def attempt(name, *more):  # as with the default output_dir, the same command gets a new folder each time
        main(["train", f"cache_dir={unmt.cache}", f"hydra.run.dir={tmp_path / name}", *options, *more])

    with mock.patch.dict(os.environ, folders, WANDB_MODE="offline"):
        with mock.patch.object(TranslationStream, "batches", crashing), pytest.raises(ZeroDivisionError):
            attempt("crashed")
        attempt("resumed")
        attempt("other", "data.src=cs", "data.tgt=de")
    (crashed, before, _), (resumed, after, config), (other, whole, _) = (
        wandb_records(tmp_path / name) for name in ("crashed", "resumed", "other")
    )
    assert crashed.run_id == resumed.run_id != other.run_id
    assert crashed.run_group == resumed.run_group != other.run_group

    def steps(rows, name):
        return [row["trainer/global_step"] for row in rows if any(key.startswith(name) for key in row)]

    for name in ("unmt/bleu/de-cs", "unmt/bleu/cs-de", "unmt/loss/", "unmt/samples"):
        assert (steps(before, name), steps(after, name), steps(whole, name)) == ([2], [4], [2, 4])
    assert config["system"]["training"]["validations"] == 2 and steps(after, "test/bleu/de-cs")


def test_tensorboard_gets_the_curves(unmt, options):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    curves = events.EventAccumulator(str(unmt.train(*options, "logger=tensorboard") / "tensorboard")).Reload()
    assert [point.step for point in curves.Scalars("unmt/bleu/de-cs")] == [4]


def test_a_default_run_opens_no_connection(unmt, options):
    with mock.patch.object(socket.socket, "connect", side_effect=AssertionError) as connect:
        output = unmt.train(*options, "seed=3")
    assert not connect.called and not (output / "wandb").exists()
