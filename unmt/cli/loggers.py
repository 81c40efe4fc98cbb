"""Forwards each stage's journal to the chosen Lightning logger, live or from the cache."""

import json
import os
import secrets
import threading
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import hydra
from hydra.errors import InstantiationException
from pytorch_lightning.loggers import Logger, WandbLogger

from unmt.cli.results import write_json
from unmt.errors import UserError, first_line
from unmt.extras import require
from unmt.journal import Entry, Journal
from unmt.pipeline.cache import Cache

POLL_SECONDS = 2
EXTRAS = {"WandbLogger": "wandb", "TensorBoardLogger": "tensorboard"}


def check_logger(settings: Mapping[str, Any]) -> None:
    if extra := EXTRAS.get(settings["_target_"].rpartition(".")[-1]):
        require(extra, f"logger={extra}")


class RunLog:
    """Local logs are written afresh and whole by each attempt at a job. A W&B run is continued instead."""

    def __init__(self, config: dict[str, Any], folder: Path, cache: Cache) -> None:
        settings, kind = config["logger"], config["logger"]["_target_"].rpartition(".")[-1]
        self.wandb = _WandbRun(config, cache) if kind == "WandbLogger" else None
        warnings.filterwarnings("ignore", "Experiment logs directory")
        try:
            self.logger: Logger = hydra.utils.instantiate(
                settings, save_dir=str(folder), **(self.wandb.identity if self.wandb else {})
            )
        except InstantiationException as error:
            raise UserError(f"logger: {first_line(error.__cause__ or error)}") from None
        if self.wandb:
            self.wandb.start(self.logger)
        self.logger.log_hyperparams(config)
        self.samples = folder / "samples.jsonl"
        self.samples.write_bytes(b"")

    @contextmanager
    def watch(self, stage: str, journal: Journal) -> Iterator[None]:
        finished = threading.Event()

        def follow() -> None:
            seen, last_look = 0, False
            while not last_look:
                last_look = finished.wait(POLL_SECONDS)
                entries = journal.read(seen)
                for number, entry in enumerate(entries, seen):
                    self._keep_samples(stage, entry)
                    if not self.wandb or number >= self.wandb.sent.get(stage, 0):
                        self._log(stage, entry)
                if entries:
                    seen += len(entries)
                    self.logger.save()
                    if self.wandb:
                        self.wandb.remember(stage, seen)

        with ThreadPoolExecutor(1) as pool:
            following = pool.submit(follow)
            try:
                yield
            finally:
                finished.set()
            following.result()

    def _keep_samples(self, stage: str, entry: Entry) -> None:
        with self.samples.open("a", encoding="utf-8") as file:
            for sample in entry["samples"]:
                row = {"stage": stage, "step": entry["step"], **sample}
                file.write(json.dumps(row, ensure_ascii=False) + "\n")

    def _log(self, stage: str, entry: Entry) -> None:
        step, samples = entry["step"], entry["samples"]
        self.logger.log_metrics({f"{stage}/{name}": value for name, value in entry["metrics"].items()}, step)
        if samples and isinstance(self.logger, WandbLogger):
            rows = [list(sample.values()) for sample in samples]
            self.logger.log_text(f"{stage}/samples", columns=list(samples[0]), data=rows, step=step)

    def write_scores(self, scores: Mapping[str, Mapping[str, object]]) -> None:
        """`scores` has the test results of each direction or language."""
        for name, result in scores.items():
            numbers = {
                f"test/{key}/{name}": value for key, value in result.items() if isinstance(value, float)
            }
            self.logger.log_metrics(numbers, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.logger.finalize("failed" if failure else "success")
        if self.wandb and isinstance(self.logger, WandbLogger):
            self.logger.experiment.finish(1 if failure else 0)  # or a sweep's next job would log into it
            if not failure:
                self.wandb.path.unlink(missing_ok=True)


class _WandbRun:
    """A job's run and how much of each journal it has had. The cache keeps both until the job succeeds."""

    def __init__(self, config: dict[str, Any], cache: Cache) -> None:
        self.path = cache.notes(config) / "wandb.json"
        fresh: dict[str, Any] = {"id": secrets.token_hex(4), "sent": {}}
        earlier = json.loads(self.path.read_bytes()) if self.path.exists() else fresh
        self.id, self.sent = earlier["id"], earlier["sent"]
        name = f"{config['system']['_target_'].rpartition('.')[-1]}-{self.id}"
        given = config["logger"]
        self.identity = {"id": self.id, "name": given["name"] or name, "group": given["group"] or name}

    def start(self, logger: Any) -> None:
        """Now, so that a missing key stops the job before it trains."""
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # it would report even from an offline run
        import wandb

        try:
            logger.experiment  # noqa: B018 (reading it starts the run)
        except wandb.Error as error:
            raise UserError(f"logger=wandb: {first_line(error)} (or set logger.offline=true)") from None
        self._save()

    def remember(self, stage: str, entries: int) -> None:
        self.sent[stage] = max(entries, self.sent.get(stage, 0))
        self._save()

    def _save(self) -> None:
        write_json(self.path, {"id": self.id, "sent": self.sent})
