"""`unmt evaluate`: run a task on a finished model. `task=NAME` is `conf/task/NAME.yaml` and `run` in `cli/NAME.py`."""

import json
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from unmt.cli import config as configuration
from unmt.cli.config import Config
from unmt.errors import UserError


def main(arguments: Sequence[str]) -> None:
    # Hydra would take `model=` for a choice from the training group conf/model.
    arguments = [re.sub("^model=", "folder=", argument) for argument in arguments]
    configuration.run("evaluate", evaluate, arguments)


def evaluate(config: Config, output: Path) -> None:
    import_module(f"unmt.cli.{config['task']}").run(config, output)


def model_name(config: Config) -> str:
    if not config["folder"]:
        hub = "" if config["task"] == "score" else " or the name of a hub model"
        raise UserError(f"model must be set to a model folder{hub}")
    return str(config["folder"])


def earlier_metrics(output: Path, model: Path) -> dict[str, Any]:
    """What `metrics.json` must keep: in a training run's folder, the other results of its model."""
    path = output / "metrics.json"
    if not ((output / "model").exists() and path.exists()):
        return {}
    if not (output / "model").samefile(model):
        raise UserError(f"{output} holds the results of another model; choose another output_dir")
    return json.loads(path.read_bytes())
