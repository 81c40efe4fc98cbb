"""The table and the report that end a sweep. Each job leaves a record, as a launcher may run it on another machine."""

import json
import re
import sys
from pathlib import Path
from typing import Any, ClassVar

from hydra.core.utils import JobReturn, JobStatus
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from unmt.cli.report import command
from unmt.cli.results import write_json
from unmt.cli.sweep_report import SweepJob, report_sweep
from unmt.cli.table import Cell, print_table, write_table
from unmt.evaluation.report.page import PAGE
from unmt.hardware import launched_rank

RECORDS = ".jobs"


class Comparison(Callback):
    # Of the sweep that this process runs. Hydra calls no callback at the end of one that had a failure.
    folder: ClassVar[Path | None] = None

    def on_multirun_start(self, config: DictConfig, **details: Any) -> None:
        Comparison.folder = Path(config.hydra.sweep.dir)
        for path in (Comparison.folder / RECORDS).glob("*.json"):  # an earlier sweep's
            path.unlink()

    def on_job_start(self, config: DictConfig, **details: Any) -> None:
        _record(config, "unfinished")

    def on_job_end(self, config: DictConfig, job_return: JobReturn, **details: Any) -> None:
        try:
            job_return.return_value  # noqa: B018 (it raises what the job raised)
        except Exception as error:
            _record(config, f"failed: {str(error).strip().rpartition(chr(10))[-1] or type(error).__name__}")
        if job_return.status == JobStatus.COMPLETED:
            _record(config, "done")

    @classmethod
    def report(cls) -> None:
        """Print and write the table and the report, if a sweep has run."""
        folder, cls.folder = cls.folder, None
        paths = sorted((folder / RECORDS).glob("*.json"), key=lambda path: int(path.stem)) if folder else []
        if not folder or not paths:
            return
        records = {path.stem: json.loads(path.read_bytes()) for path in paths}
        options = [record["options"] for record in records.values()]
        varied = [name for name in _names(options) if len({given.get(name) for given in options}) > 1]
        jobs = [
            SweepJob(
                number,
                {name: value for name, value in record["options"].items() if name in varied},
                Path(record["output"]),
                record["status"],
                folder,
            )
            for number, record in records.items()
        ]
        results = list(map(_results, jobs))
        rows = [
            [job.number, *map(job.options.get, varied), *map(found.get, _names(results)), job.status]
            for job, found in zip(jobs, results, strict=True)
        ]
        columns = ["job", *varied, *_names(results), "status"]
        print()
        print_table(columns, rows)
        write_table(folder / "comparison.csv", columns, rows)
        report_sweep(folder, jobs, varied, command(sys.argv[0], sys.argv[1:]))
        print(f"The table is in {folder / 'comparison.csv'}, and the report in {folder / PAGE}")


def _record(config: DictConfig, status: str) -> None:
    if config.hydra.job.get("num") is None or launched_rank():  # a single run, or one of a job's other ranks
        return
    overrides = (override.partition("=") for override in config.hydra.overrides.task)
    options = {
        re.sub("^folder$", "model", name.lstrip("+")): value.strip("'") for name, _, value in overrides
    }
    path = Path(config.hydra.sweep.dir) / RECORDS / f"{config.hydra.job.num}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, {"options": options, "output": config.hydra.runtime.output_dir, "status": status})


def _results(job: SweepJob) -> dict[str, Cell]:
    found = {name: job.metrics[name] for name in ["supervision"] if name in job.metrics}
    return found | {" ".join(key).strip(): value for key, value in job.scores.items()}


def _names(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))
