"""Forwards each stage's journal to the chosen Lightning logger, live or from the cache."""

import json
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import hydra
from hydra.errors import InstantiationException
from pytorch_lightning.loggers import Logger, WandbLogger

from unmt.errors import UserError
from unmt.evaluation.scores import Scores
from unmt.journal import Entry, Journal

POLL_SECONDS = 2


class RunLog:
    def __init__(self, settings: dict[str, Any], config: dict[str, Any], folder: Path) -> None:
        warnings.filterwarnings("ignore", "Experiment logs directory")  # the curves are written afresh, whole
        try:
            self.logger: Logger = hydra.utils.instantiate(settings, save_dir=str(folder))
        except InstantiationException as error:
            hint = "; run pip install wandb" if "Wandb" in settings["_target_"] else ""
            raise UserError(f"logger: {str(error.__cause__).splitlines()[0]}{hint}") from None
        if isinstance(self.logger, WandbLogger):
            _start_wandb(self.logger)
        self.logger.log_hyperparams(config)
        self.samples = folder / "samples.jsonl"
        self.samples.write_bytes(b"")

    @contextmanager
    def watch(self, stage: str, journal: Journal) -> Iterator[None]:
        finished = threading.Event()

        def follow() -> None:
            offset, last_look = 0, False
            while not last_look:
                last_look = finished.wait(POLL_SECONDS)
                for entry, offset in journal.read(offset):  # noqa: B007, B020 (the next read goes on from there)
                    self.write(stage, entry)
                self.logger.save()

        thread = threading.Thread(target=follow)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    def write(self, stage: str, entry: Entry) -> None:
        step, samples = entry["step"], entry["samples"]
        self.logger.log_metrics({f"{stage}/{name}": value for name, value in entry["metrics"].items()}, step)
        with self.samples.open("a", encoding="utf-8") as file:
            for sample in samples:
                file.write(json.dumps({"stage": stage, "step": step, **sample}, ensure_ascii=False) + "\n")
        if samples and isinstance(self.logger, WandbLogger):
            rows = [list(sample.values()) for sample in samples]
            self.logger.log_text(f"{stage}/samples", columns=list(samples[0]), data=rows, step=step)

    def write_scores(self, scores: Mapping[str, Scores]) -> None:
        for direction, result in scores.items():
            self.logger.log_metrics(
                {f"test/bleu/{direction}": result["bleu"], f"test/chrf/{direction}": result["chrf"]}, 0
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.logger.finalize("failed" if failure else "success")
        if isinstance(self.logger, WandbLogger):
            self.logger.experiment.finish(1 if failure else 0)  # or a sweep's next job would log into it


def _start_wandb(logger: WandbLogger) -> None:
    """Now, so that a missing key stops the job before it trains."""
    import wandb

    try:
        logger.experiment  # noqa: B018 (reading it starts the run)
    except wandb.Error as error:
        raise UserError(f"logger=wandb: {str(error).splitlines()[0]} (or set logger.offline=true)") from None
