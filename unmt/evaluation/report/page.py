"""Fills a template from `templates/`. Every value is escaped, and the page may fetch nothing."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from unmt.atomic import replacing
from unmt.evaluation.report import charts, glossary

PAGE = "report.html"


def write_page(path: Path, template: str, **values: Any) -> None:
    text = _environment().get_template(f"{template}.html").render(values)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))  # a file's name need not be Unicode


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "duration": duration,
        "thousands": "{:,}".format,
        "measure": glossary.measure,
        "stage_meaning": glossary.stage_meaning,
        "charts": charts.charts,
    }
    environment.globals["SYSTEMS"] = glossary.SYSTEMS
    return environment
