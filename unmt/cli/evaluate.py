"""`unmt evaluate`: run a task on a finished model. `task=NAME` is `conf/task/NAME.yaml` and `run` in `cli/NAME.py`."""

import json
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from unmt.cli import config as configuration
from unmt.cli.config import Config
from unmt.cli.sweep import RECORDS
from unmt.errors import UserError


def main(arguments: Sequence[str]) -> None:
    configuration.run("evaluate", evaluate, _with_folder(arguments))


def _with_folder(arguments: Sequence[str]) -> list[str]:
    """Hydra would take `model=` for a choice from the training group conf/model, and keep only the last of several.

    A list's paths are quoted, as its grammar rejects `čeština (1).txt` and reads `2024_01` as a number.
    """
    values = [argument.removeprefix("model=") for argument in arguments if argument.startswith("model=")]
    others = [argument for argument in arguments if not argument.startswith("model=")]
    if len(values) == 1 and (listed := re.fullmatch(r"\[([^]['\"]+)\]", values[0])):
        values = [path.strip() for path in listed[1].split(",")]
    if len(values) > 1:
        values = [f"[{','.join(QuotedString(path, Quote.single).with_quotes() for path in values)}]"]
    return [f"folder={value}" for value in values] + others


def evaluate(config: Config, output: Path) -> None:
    import_module(f"unmt.cli.{config['task']}").run(config, output)


def model_names(config: Config) -> list[str]:
    given = config["folder"]
    if not given:
        other = "an output file" if config["task"] == "score" else "the name of a hub model"
        raise UserError(f"model must be set to a model folder or {other}")
    return list(map(str, given if isinstance(given, list) else [given]))


def model_name(config: Config) -> str:
    name, *others = model_names(config)
    if others:
        raise UserError(f"task={config['task']} takes one model; -m model=A,B runs it on each")
    return name


def earlier_metrics(output: Path, *models: Path) -> dict[str, Any]:
    """What `metrics.json` must keep: in a training run's folder, the other results of its model."""
    path = output / "metrics.json"
    if (output / RECORDS).exists() or (
        (output / "settings.json").exists() and not (output / "model").exists()
    ):
        raise UserError(f"{output} holds the results of a sweep or a run; choose another output_dir")
    if not ((output / "model").exists() and path.exists()):
        return {}
    if not any(map((output / "model").samefile, models)):
        raise UserError(f"{output} holds the results of another model; choose another output_dir")
    return json.loads(path.read_bytes())
