"""Hydra's side of the commands: composing a config, and turning its groups into checked dataclasses.

A YAML file in `conf/` includes `/options/MODULE/Class`, a dataclass. The options and their defaults are that
class's fields, so each default is written once.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from unmt.cli.sweep import Comparison
from unmt.console import lock_bars_locally, show_progress
from unmt.errors import UserError
from unmt.extras import missing
from unmt.options import choose, defaults
from unmt.pipeline.disk import writing_to
from unmt.pipeline.launcher import lead

Config = dict[str, Any]

_TEXT_OPTION = re.compile(
    r"(src|tgt|pivot|_dir|folder|train|valid|test|parallel|dictionary|pretrained|text|encoder)$"
)
_PLUGINS = {  # and the extras that bring them
    "hydra/sweeper/optuna": "optuna",
    "hydra/launcher/submitit": "submitit",
}


def _register_options() -> None:
    """Store the defaults of each dataclass that a file in `conf/` includes."""
    for path in Path(str(files("unmt.conf"))).rglob("*.yaml"):
        for module, name in re.findall(r"/options/([\w/]+)/(\w+)@", path.read_text(encoding="utf-8")):
            target = f"unmt.{module.replace('/', '.')}.{name}"
            node = {"_target_": target, **defaults(resolve_name(target))}
            ConfigStore.instance().store(group=f"options/{module}", name=name, node=node)


def run(name: str, job: Callable[[Config, Path], Any], arguments: Sequence[str]) -> None:
    """Call `job(config, output folder)` once or, under `-m`, for each combination."""
    _register_options()
    OmegaConf.register_new_resolver("first_set", lambda given, default: str(given or default), replace=True)

    def task(config: DictConfig) -> Any:
        show_progress()  # a launcher may have sent this function to another process
        lock_bars_locally()
        values: Any = OmegaConf.to_container(config, resolve=True)
        output = Path(HydraConfig.get().runtime.output_dir)
        try:
            with writing_to(output):
                return lead(lambda: job(values, output))  # and may have started it once per rank
        except (UserError, OSError) as error:
            if HydraConfig.get().mode != RunMode.MULTIRUN:
                sys.exit(f"error: {error}")  # an exit passes Hydra by, which would add a line of its own
            print(f"error in job {HydraConfig.get().job.num}: {error}", file=sys.stderr)
            raise  # the other jobs go on, and the sweep fails at its end

    sweep = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(arguments))
    overrides = [_quoted(argument, sweep) for argument in arguments]
    # Hydra takes no flag between overrides.
    overrides.sort(key=lambda argument: argument not in ("-m", "--multirun"))
    if "hydra/sweeper=optuna" in overrides and not any("hydra.sweeper.direction=" in o for o in overrides):
        # Optuna would minimise the score that a job returns.
        overrides.insert(overrides.index("hydra/sweeper=optuna"), "hydra.sweeper.direction=maximize")
    sys.argv = [f"unmt {name}", *overrides]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, so that we can say it in one line
    # From Python 3.14 argparse checks each help text, and refuses one that Hydra 1.3 makes only on demand.
    argparse.ArgumentParser._check_help = lambda parser, action: None  # type: ignore[attr-defined]
    try:
        lead(hydra.main(str(files("unmt.conf")), name, version_base="1.3")(task))
    except (HydraException, MissingConfigException, OmegaConfBaseException) as error:
        raise UserError(_one_line(error)) from None
    finally:
        Comparison.report()


def instantiate(config: Config, group: str) -> Any:
    """The dataclass that a config group names, with its options checked."""
    if not isinstance(config[group], dict):
        raise UserError(f"{group}={config[group]} is not one of the choices in conf/{group}")
    options = dict(config[group])
    return choose(resolve_name(options.pop("_target_")), group, options)


def _quoted(argument: str, sweep: bool) -> str:
    """Quote a value that Hydra's grammar would reject or split, such as the file name `čeština (1).txt`."""
    key, equals, value = argument.partition("=")
    if not equals or key.startswith("-"):
        return argument
    if value.startswith("~/"):  # not every shell expands it after `=`
        value = str(Path(value).expanduser())
        argument = f"{key}={value}"
    try:
        if _TEXT_OPTION.search(key) and re.fullmatch(r"[\w.+-]+", value) and value != "null":
            return f"{key}='{value}'"  # the folder 2024_01 and the language nan are not numbers
        if not OverridesParser.create().parse_override(argument).is_sweep_override() or sweep:
            return argument
    except HydraException:
        pass
    parts = value.split(",") if sweep else [value]
    return f"{key}={','.join(QuotedString(part, Quote.single).with_quotes() for part in parts)}"


def _one_line(error: Exception) -> str:
    text = str(error).strip() or str(error.__cause__)
    if match := re.search(r"Could not override '([^']+)'", text):
        return f"unknown option {match[1]}; add --cfg job to list the options"
    for start, extra in _PLUGINS.items():
        if isinstance(error, MissingConfigException) and (error.missing_cfg_file or "").startswith(start):
            return str(missing(extra, start))
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        return f"unknown {group}={choice}; choose from {', '.join(error.options)}"
    return text.split("\n")[0]
