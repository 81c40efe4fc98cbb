"""A sweep's report: its jobs' scores, samples and curves side by side."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from unmt.cli.report import Row
from unmt.cli.results import DETAILS
from unmt.evaluation.report.charts import Curve, by_measure
from unmt.evaluation.report.page import PAGE, write_page
from unmt.evaluation.scores import signatures

SHOWN = 8  # jobs with curves and samples: there are as many colours
MEASURES = ("bleu", "chrf", "accuracy")  # of those in metrics.json, under `test`


@dataclass(frozen=True)
class SweepJob:
    number: str
    options: dict[str, str]  # those that differ between jobs
    output: Path
    status: str
    sweep: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self._read("metrics.json")

    @cached_property
    def details(self) -> dict[str, Any]:
        return self._read(DETAILS)

    @property
    def label(self) -> str:
        """A word such as `usmt` speaks for itself, and any other value gets its option's last name."""
        parts = [
            value if value.isidentifier() else f"{name.rpartition('.')[2]}={value}"
            for name, value in self.options.items()
        ]
        return f"{self.number}: {', '.join(parts)}".removesuffix(": ")

    @property
    def link(self) -> str:
        page = self.output / PAGE
        return quote(os.path.relpath(page, self.sweep)) if self.metrics and page.exists() else ""

    @property
    def scores(self) -> dict[tuple[str, str], float]:
        """By measure and direction. A probe's is that of its best layer."""
        found = {
            (name, ""): self.metrics[name]
            for name in ["selection_score"]
            if self.metrics.get(name) is not None
        }
        found |= {("accuracy", key): max(layers) for key, layers in self.metrics.get("accuracy", {}).items()}
        test = self.metrics.get("test", {})
        return found | {
            (name, key): test[key][name] for name in MEASURES for key in test if name in test[key]
        }

    def _read(self, name: str) -> dict[str, Any]:
        """A job that has not finished may have an earlier sweep's files."""
        path = self.output / name
        return json.loads(path.read_bytes()) if self.status == "done" and path.exists() else {}


def report_sweep(folder: Path, jobs: list[SweepJob], varied: list[str], command: str) -> None:
    trained = [job for job in jobs if job.details]
    ranked = sorted(trained, key=lambda job: -job.scores.get(("selection_score", ""), -np.inf))
    shown = sorted(ranked[:SHOWN], key=lambda job: int(job.number))
    scores: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for job in jobs:
        for column, value in job.scores.items():
            scores[column][job.number] = value
    warnings = [f"job {job.number}: {job.status}" for job in jobs if job.status != "done"]
    warnings += [f"job {job.number}: {text}" for job in jobs for text in job.metrics.get("warnings", [])]
    write_page(
        folder / PAGE,
        "sweep",
        command=command,
        jobs=jobs,
        shown=shown,
        varied=varied,
        scores=scores,
        warnings=warnings,
        signatures=signatures(result for job in jobs for result in job.metrics.get("test", {}).values()),
        samples=_samples(shown),
        curves=_curves(shown),
    )


def _samples(jobs: list[SweepJob]) -> dict[str, list[Row]]:
    """Jobs that have translated the same sentence share a row."""
    rows: dict[str, dict[tuple, Row]] = defaultdict(dict)
    for job in jobs:
        for direction, samples in job.details["samples"].items():
            for sample in samples:
                given = tuple((key, sample[key], False) for key in ("source", "reference") if key in sample)
                if given:
                    row = rows[direction].setdefault(given, list(given))
                    if (cell := (job.label, sample["translation"], True)) not in row:
                        row.append(cell)
    return {direction: list(found.values()) for direction, found in rows.items()}


def _curves(jobs: list[SweepJob]) -> dict[str, dict[str, dict[str, Curve]]]:
    """Each job's mean curve, by unit and stage. Losses are left out, as jobs may differ in their objectives."""
    curves: dict[str, dict[str, dict[str, Curve]]] = defaultdict(lambda: defaultdict(dict))
    for job in jobs:
        for unit, stages in job.details["curves"].items():
            for stage, own in stages.items():
                for name, series in by_measure(own).items():
                    if name != "loss" and len(set(map(len, series.values()))) == 1:
                        curves[unit][stage][f"{name}/{job.label}"] = np.mean([*series.values()], 0).tolist()
    return curves
