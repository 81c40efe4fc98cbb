"""A missing optional package stops a job with its install command, before anything trains."""

import shlex
import sys

import pytest
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins

from unmt.cli.main import main
from unmt.extras import EXTRAS

TRAIN = ["train", "data.sentences=200", "trainer.accelerator=cpu"]
MINE = ["evaluate", "task=mine", "model=some/model", "data.src=de", "data.tgt=cs"]


def assert_refused(extra, arguments, folder):
    with pytest.raises(SystemExit) as stop:
        main([*arguments, f"cache_dir={folder}/cache", f"output_dir={folder}/out"])
    assert shlex.split(str(stop.value).partition("needs a package: ")[2]) == [
        "pip",
        "install",
        EXTRAS[extra][1],
    ]
    assert "\n" not in str(stop.value)
    assert {path.name.split("-")[0] for path in folder.glob("cache/*")} <= {"DemoText", "Monolingual"}


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("faiss", [*TRAIN, "system=usmt", "mapping=vecmap", "mapping.faiss=true"]),
        ("faiss", [*TRAIN, "supervision.encoder=some/model", "supervision.mining=true"]),
        ("faiss", MINE),
        ("hub", [*TRAIN, "system.pretrained=some/model"]),
        ("tensorboard", [*TRAIN, "logger=tensorboard"]),
        ("vectors", [*TRAIN, "system=usmt", "mapping=vecmap"]),
        ("vectors", [*TRAIN, "system=unmt", "model=gru"]),
        ("wandb", [*TRAIN, "logger=wandb"]),
    ],
)
def test_a_missing_library(extra, arguments, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, EXTRAS[extra][0], None)
    assert_refused(extra, arguments, tmp_path)


@pytest.mark.parametrize(
    ("extra", "group", "choice"), [("optuna", "sweeper", "optuna"), ("submitit", "launcher", "local")]
)
def test_a_missing_hydra_plugin(extra, group, choice, tmp_path, monkeypatch):
    Plugins.instance()  # each stores its configs as it is found
    stored = ConfigStore.instance().repo["hydra"][group]
    for name in [name for name in stored if name.startswith(extra)]:
        monkeypatch.delitem(stored, name)
    assert_refused(extra, [*TRAIN, "-m", f"hydra/{group}={choice}"], tmp_path)
