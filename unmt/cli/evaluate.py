"""`unmt evaluate`: score a model folder on a test set."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unmt.cli import config as configuration
from unmt.cli.config import Config, instantiate
from unmt.cli.results import score_test_set, write_json
from unmt.errors import UserError
from unmt.options import choose
from unmt.pipeline.cache import Cache
from unmt.translators.folder import load


@dataclass(frozen=True)
class _TopLevel:
    folder: Path
    cache_dir: Path
    output_dir: Any = None


def main(arguments: Sequence[str]) -> None:
    # Hydra would take `model=` for a choice from the training group conf/model.
    arguments = [re.sub("^model=", "folder=", argument) for argument in arguments]
    configuration.run("evaluate", evaluate, arguments)


def evaluate(config: Config, output: Path) -> None:
    source = instantiate(config, "data")
    if config["folder"] is None:
        raise UserError("model must be set to a model folder")
    top = choose(_TopLevel, "", {key: value for key, value in config.items() if key != "data"})
    translator = load(top.folder)
    translator.check_direction(source.src, source.tgt)
    test = source.locate(Cache(top.cache_dir)).test
    if not test:
        raise UserError(f"data.test must be the prefix of PREFIX.{source.src} and PREFIX.{source.tgt}")
    path, metrics = output / "metrics.json", {}
    if (output / "model").exists() and path.exists():  # a training run's folder keeps its other results
        if not (output / "model").samefile(top.folder):
            raise UserError(f"{output} holds the results of another model; choose another output_dir")
        metrics = json.loads(path.read_bytes())
    write_json(path, metrics | {"test": score_test_set(translator, test, output)})
