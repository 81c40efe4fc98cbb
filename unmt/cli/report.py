"""Writes a job's `report.html`, with the command that Hydra was given."""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from unmt.evaluation.report.page import PAGE, write_page

Row = list[tuple[str, str, bool]]  # a sample: labels, texts, and whether a model wrote each

_GIVEN = ("source", "reference", "text", "label")


def write_report(output: Path, template: str, **values: Any) -> None:
    """Beside a trained model, an evaluation gets a page of its own and leaves the run's."""
    job = HydraConfig.get()
    overrides = list(job.overrides.task)
    if in_sweep():
        overrides = [o for o in overrides if not o.startswith("output_dir=")] + [f"output_dir={output}"]
    beside_model = template != "run" and (output / "model").exists()
    path = output / (f"report.{job.runtime.choices['task']}.html" if beside_model else PAGE)
    write_page(path, template, command=command(f"unmt {job.job.config_name}", overrides), **values)
    print(f"The report is in {path}")


def in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def command(program: str, overrides: Iterable[str]) -> str:
    """As a user would type it: without the quotes that we add for Hydra, and with those that a shell needs."""
    plain = (re.sub(r"""(?<=[=,[])'(?!null')([^'"\\,[\]]+)'(?=$|[],])""", r"\1", o) for o in overrides)
    return f"{program} {shlex.join(re.sub('^folder=', 'model=', o) for o in plain)}".strip()


def row_of(sample: Mapping[str, str]) -> Row:
    return [(label.replace("_", " "), text, label not in _GIVEN) for label, text in sample.items()]
