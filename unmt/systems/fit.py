"""The one training loop: Lightning's, resumable, on any number of ranks."""

import logging
import signal
import warnings
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
from pytorch_lightning.strategies import DDPStrategy
from torch.multiprocessing.spawn import ProcessRaisedException

from unmt.console import show_progress
from unmt.data.streams import Stream, StreamModule
from unmt.errors import UserError
from unmt.hardware import Hardware, launched_rank
from unmt.journal import Journal
from unmt.systems.base import System
from unmt.systems.monitor import Checkpoint, Monitor

log = logging.getLogger(__name__)


class _RankSetUp(pl.Callback):
    """A spawned rank starts with Python's default logging."""

    def __init__(self) -> None:
        self.verbose = log.isEnabledFor(logging.INFO)

    def setup(self, trainer: pl.Trainer, system: Any, stage: str) -> None:
        _quieten_lightning()
        if self.verbose:
            show_progress()


def _quieten_lightning() -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="pytorch_lightning")


def fit(
    name: str, system: System, stream: Stream, hardware: Hardware, scratch: Path, journal: Journal
) -> Checkpoint:
    """Train, or go on training, to the last step. Leaves the selected weights in `system.model`."""
    path, steps = scratch / "checkpoint.pt", system.optimization.steps
    checkpoint = Checkpoint.load(path)
    done = checkpoint.step
    if not launched_rank():
        journal.truncate(checkpoint.journal_size)
    del checkpoint
    if done:
        log.info(f"{name}: resuming after update {done}")
    if done < steps:
        _quieten_lightning()
        # Ranks are spawned, never made by running the command again, which would replay a whole sweep.
        ddp = DDPStrategy(start_method="spawn" if launched_rank() is None else "popen")
        trainer = pl.Trainer(
            accelerator=hardware.accelerator,
            devices=hardware.devices,
            num_nodes=hardware.num_nodes,
            precision="bf16-mixed" if hardware.precision == "bf16-mixed" else "32-true",
            strategy=ddp if hardware.ranks > 1 else "auto",
            max_steps=steps - done,
            callbacks=[_RankSetUp(), Monitor(name, path, journal)],
            default_root_dir=scratch,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(system, datamodule=StreamModule(stream, range(done, steps)))
        except SystemExit as stop:  # Lightning answers SIGTERM with status 0
            raise SystemExit(stop.code or 128 + signal.SIGTERM) from None
        except ProcessRaisedException as failure:  # from a spawned rank, as the text of its traceback
            _, ours, message = str(failure).rpartition("UserError: ")
            raise (UserError(message.strip()) if ours else failure) from None
        if launched_rank() is not None:
            trainer.strategy.barrier()  # rank 0 has saved
    if launched_rank():
        return Checkpoint()
    checkpoint = Checkpoint.load(path)
    if checkpoint.step < steps:  # a spawned rank was told to stop
        raise SystemExit(128 + signal.SIGTERM)
    system.model.load_state_dict(checkpoint.best_weights)
    return checkpoint
