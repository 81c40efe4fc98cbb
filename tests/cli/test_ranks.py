"""Several real processes on gloo: they do what one does, and a failure of one ends them all."""

import csv
import importlib
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
import torch
from safetensors.torch import load_file

from unmt.cli import metrics
from unmt.cli.main import main
from unmt.hardware import launched_rank
from unmt.pipeline import launcher, ranks
from unmt.stages import synthetic

PATIENCE = 600  # seconds, after which a process counts as hung


@pytest.fixture(autouse=True)
def hooks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    hooks = importlib.import_module("rank_hooks")
    monkeypatch.setattr(ranks, "serve_spawned", partial(hooks.spawned_with, int))
    monkeypatch.setattr(ranks, "PRELOADED", [*ranks.PRELOADED, "unmt.cli.train", "unmt.stages.neural"])
    hooks.economise(monkeypatch.setattr)
    monkeypatch.setattr(
        metrics, "_measure_translator", lambda *given: given[-1].update(selection_score=0, held_out={}) or {}
    )
    with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):  # and what a launched rank adds is taken back
        yield hooks


@pytest.fixture
def in_ranks(monkeypatch, hooks):
    """Sets what each spawned rank does first."""
    return lambda *call: monkeypatch.setattr(
        ranks, "serve_spawned", partial(hooks.spawned_with, partial(*call))
    )


@pytest.fixture
def afresh(unmt, tmp_path):
    """Makes a cache with the shared one's stages, less those that the ranks build."""

    def option(name="cache"):
        built_by_ranks = shutil.ignore_patterns(
            "Pretraining-*", "Translation-*", "Classification-*", "SyntheticPairs-*"
        )
        shutil.copytree(unmt.cache, tmp_path / name, ignore=built_by_ranks, copy_function=os.link)
        return f"cache_dir={tmp_path / name}"

    return option


def comparable(unmt, *stages, steps=4):
    # Muon and Adam rescale rounding noise, so a small rate keeps two runs close.
    rates = [
        f"system.{stage}.{option}" for stage in stages for option in ("learning_rate=1e-4", "tokens=300")
    ]
    return ["model.dropout=0", *rates, *unmt.brief(*stages, steps=steps)]


def weights(output):
    (path,) = output.glob("model/**/weights.safetensors")
    return load_file(path)


def assert_alike(unmt, one, several):
    for name, value in weights(one).items():
        if not name.endswith("key_value.bias"):  # the keys' bias has no gradient but rounding noise
            torch.testing.assert_close(weights(several)[name], value, atol=1e-5, rtol=0, msg=name)
    expected, found = (unmt.metrics(output)["stages"] for output in (one, several))
    trained = [name for name in expected if "selected_step" in expected[name]]
    assert trained and not any(found[name]["reused"] for name in trained)
    for name in trained:
        assert found[name]["held_out"] == pytest.approx(expected[name]["held_out"], rel=1e-4)


def curves(output):
    with (output / "metrics.csv").open() as file:
        return [{name: float(value) for name, value in row.items() if value} for row in csv.DictReader(file)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def slurm(port, rank):
    """What srun sets for two tasks on two nodes."""
    step = {"STEP_NUM_TASKS": 2, "NTASKS": 2, "NNODES": 2, "STEP_NODELIST": "127.0.0.1", "JOB_ID": 7}
    task = {"PROCID": rank, "NODEID": rank, "LOCALID": 0}
    return {f"SLURM_{name}": str(value) for name, value in (step | task).items()} | {"MASTER_PORT": str(port)}


@pytest.fixture
def srun(hooks):
    """Starts one task of a SLURM job."""
    port, started, context = free_port(), [], multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(ranks.PRELOADED)

    def start(rank, arguments, hook=None):
        started.append(context.Process(target=hooks.command, args=(slurm(port, rank), arguments, hook)))
        started[-1].start()
        return started[-1]

    start.here = lambda: os.environ.update(slurm(port, 0))
    yield start
    for process in started:
        process.kill()


def status(process):
    process.join(PATIENCE)
    return process.exitcode


@pytest.mark.parametrize(
    "system",
    [
        "hybrid system.refinement.rounds=1 system.objectives.sampled_share=1"
        " system.objectives.synthetic_share=[[0,0.5]] system.objectives.sampling_temperature=1",
        "xlm_unmt system.pretraining.steps=4 system.pretraining.learning_rate=1e-4 system.pretraining.validations=1",
        "supervised system.rounds=1",  # a network's own back-translations, between two gradient stages
    ],
    ids=["hybrid", "xlm_unmt", "supervised"],
)
def test_two_ranks_equal_one(unmt, afresh, system):
    options = [*f"system={system}".split(), *comparable(unmt, "training")]
    one = unmt.train(*options)
    two = unmt.train(*options, "trainer.devices=2", afresh())
    assert_alike(unmt, one, two)
    for expected, found in zip(curves(one), curves(two), strict=True):
        assert found == pytest.approx(expected, rel=1e-4)  # the losses and the throughput are of all ranks


def test_two_torchrun_launchers_equal_one_rank(unmt, afresh, tmp_path):
    options = ["system=xlm", "system.language_model.objective=mlm_tlm", *comparable(unmt, "pretraining")]
    one = unmt.train(*options)
    arguments = unmt.arguments(*options, "trainer.num_nodes=2", afresh(), output=tmp_path / "out")
    torchrun = f"-m torch.distributed.run --nnodes=2 --master-addr=127.0.0.1 --master-port={free_port()}"
    nodes = [
        subprocess.Popen([sys.executable, *torchrun.split(), f"--node-rank={node}", "-m", "unmt", *arguments])
        for node in (0, 1)
    ]
    try:
        assert [node.wait(PATIENCE) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    assert_alike(unmt, one, tmp_path / "out")


def test_a_sweep_under_srun_trains_each_job_once_on_all_ranks(unmt, afresh, srun, tmp_path):
    options = ["system=xlm", *comparable(unmt, "pretraining")]
    one = unmt.train(*options, "seed=2")
    sweep = unmt.arguments(
        *options, "trainer.num_nodes=2", "seed=1,2", afresh(), "-m", output=tmp_path / "out"
    )
    follower = srun(1, sweep)
    srun.here()
    main(sweep)
    assert status(follower) == 0
    assert_alike(unmt, one, tmp_path / "out" / "1")


def test_each_job_of_a_sweep_has_its_own_ranks_and_a_classifier_on_two_equals_one(unmt, afresh):
    options = ["system=xlm_classifier", *comparable(unmt, "pretraining", "training")]
    one = unmt.train(*options, "seed=2")
    sweep = unmt.train("-m", *options, "seed=1,2", "trainer.devices=2", afresh())
    assert (sweep / "comparison.csv").read_text().count(",done") == 2
    assert_alike(unmt, one, sweep / "1")


def test_an_sbatch_script_is_one_rank_until_it_calls_srun():
    os.environ.update(ENVIRONMENT="BATCH", SLURM_NTASKS="8", SLURM_PROCID="0")
    assert launched_rank() is None
    os.environ.update(SLURM_STEP_NUM_TASKS="8", SLURM_PROCID="3")
    assert launched_rank() == 3


def test_a_waiting_rank_ends_when_rank_0_is_killed(unmt, srun, hooks, tmp_path):
    arguments = unmt.arguments("trainer.num_nodes=2", f"cache_dir={tmp_path}/cache", output=tmp_path)
    leader, follower = srun(0, arguments, hooks.die_in_first_stage), srun(1, arguments)
    assert (status(leader), status(follower)) == (-signal.SIGKILL, 1)


def test_rank_0_ends_when_a_waiting_rank_is_killed(unmt, srun, hooks, tmp_path):
    options = ["system=xlm", *unmt.brief("pretraining"), "trainer.num_nodes=2", f"cache_dir={tmp_path}/cache"]
    srun(1, unmt.arguments(*options, output=tmp_path), hooks.die_on_connecting)
    srun.here()
    with pytest.raises(SystemExit, match="a rank has died"):
        unmt.train(*options)
    assert not launcher.workers


def test_ranks_that_do_not_match_the_options_are_refused_on_all(unmt, srun, tmp_path):
    options = ["system=xlm", *unmt.brief("pretraining")]
    follower = srun(1, unmt.arguments(*options, output=tmp_path))
    srun.here()
    with pytest.raises(SystemExit, match=r"2 ranks were launched, but trainer\.devices=1"):
        unmt.train(*options)
    assert status(follower) == 1


def test_a_run_whose_ranks_are_stopped_and_killed_ends_as_an_unbroken_one(unmt, afresh, in_ranks, hooks):
    options = [
        "system=supervised",
        *unmt.brief("training", steps=8),
        "system.training.tokens=300",
        "trainer.devices=3",
    ]
    unbroken = unmt.train(*options, afresh("other"))
    options.append(cache := afresh())

    for step, send, expected in [
        (1, partial(hooks.signal_process, os.getpid(), signal.SIGINT), 130),
        (3, partial(hooks.signal_self, signal.SIGTERM), 143),  # to rank 1 alone
    ]:
        in_ranks(hooks.at_step, step, 1, send)
        with pytest.raises(SystemExit) as stop:
            unmt.train(*options)
        (checkpoint,) = Path(cache.partition("=")[2]).glob("Translation-*/scratch/*")
        assert (stop.value.code, torch.load(checkpoint)["step"]) == (expected, step + 1)

    in_ranks(hooks.at_step, 6, 2, partial(hooks.signal_self, signal.SIGKILL))
    with pytest.raises(SystemExit, match="a rank has died"):
        unmt.train(*options)
    assert not multiprocessing.active_children()

    in_ranks(int)
    torch.testing.assert_close(weights(unmt.train(*options)), weights(unbroken), atol=0, rtol=0)


def test_a_non_finite_loss_on_one_rank_is_skipped_by_both_and_stops_them_if_it_persists(
    unmt, afresh, in_ranks, hooks, monkeypatch
):
    from unmt.systems.translation import TranslationSystem

    options = ["system=supervised", *comparable(unmt, "training", steps=5)]
    monkeypatch.setattr(TranslationSystem, "loss", TranslationSystem.loss)  # to be restored
    hooks.spoil_losses(0, {2})
    one = unmt.train(*options)
    options += ["trainer.devices=2", afresh()]
    in_ranks(hooks.spoil_losses, 1, {2})
    two = unmt.train(*options)
    assert_alike(unmt, one, two)
    assert "supervised/skipped_updates" in (two / "metrics.csv").read_text()

    in_ranks(hooks.spoil_losses, 1, range(0, 100, 2))  # as when one of two objectives is at fault
    with pytest.raises(SystemExit, match="not finite for 10 updates of the last 19"):
        unmt.train(*options, "system.training.steps=30")


def test_synthetic_text_is_the_same_on_any_ranks_and_keeps_its_shards_after_a_crash(
    unmt, afresh, monkeypatch, tmp_path
):
    def pairs(cache):
        return {p.relative_to(cache): p.read_bytes() for p in cache.glob("SyntheticPairs-*/output/*")}

    options = ["system=unmt", *comparable(unmt, "training", steps=1)]
    unmt.train(*options)
    unmt.train(*options, "trainer.devices=2", afresh("two"))
    assert len(pairs(tmp_path / "two")) == 8 and pairs(tmp_path / "two").items() <= pairs(unmt.cache).items()

    shards, replacing = [], synthetic.replacing

    def crashing(path):
        shards.append(path)
        if len(shards) == 3:
            raise KeyboardInterrupt
        return replacing(path)

    monkeypatch.setattr(synthetic, "replacing", crashing)
    options.append(afresh("one"))
    with pytest.raises(SystemExit):
        unmt.train(*options)
    unmt.train(*options)
    assert len(shards) == 2 * 4 + 1 and pairs(tmp_path / "one") == pairs(tmp_path / "two")
