"""The one training loop: Lightning's, resumable, on any number of ranks."""

import logging
import warnings
from pathlib import Path

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from pytorch_lightning.strategies import DDPStrategy

from unmt import interruption
from unmt.hardware import Hardware, launched_rank, launched_ranks
from unmt.journal import Journal
from unmt.models.cuda import any_shape_attention
from unmt.streams.base import Stream, StreamModule
from unmt.systems.base import System
from unmt.systems.checkpoint import Checkpoint
from unmt.systems.monitor import Monitor

log = logging.getLogger(__name__)


def fit(
    name: str, system: System, stream: Stream, hardware: Hardware, scratch: Path, journal: Journal
) -> Checkpoint:
    """Train, or go on training, to the last step. Every rank calls it.

    Rank 0 is left with the selected weights in `system.model`.
    """
    if hardware.ranks != launched_ranks():
        raise ValueError(f"{name} is for {hardware.ranks} ranks: build it in a Cache with those Ranks")
    path, steps = scratch / "checkpoint.pt", system.optimization.steps
    checkpoint = Checkpoint.load(path, lazily=True)
    done = checkpoint.step
    if not launched_rank():
        journal.truncate(checkpoint.journal_size)
        if done:
            log.info(f"{name}: resuming after update {done}")
    del checkpoint
    if done < steps:
        trainer = _trainer(hardware, steps - done, Monitor(name, path, journal), scratch)
        with interruption.deferred(), any_shape_attention():
            trainer.fit(system, datamodule=StreamModule(stream, range(done, steps)))
    if launched_rank():
        return Checkpoint()
    checkpoint = Checkpoint.load(path, lazily=True)
    system.model.load_state_dict(checkpoint.best_weights)
    return checkpoint


def _trainer(hardware: Hardware, steps: int, monitor: Monitor, scratch: Path) -> pl.Trainer:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="pytorch_lightning")
    several = hardware.ranks > 1
    # DDP regroups the gradients after its first update, unless it looks for unused ones. With three ranks or more
    # that changes the order of their sum, so a resumed run would round differently from an unbroken one.
    ddp = DDPStrategy(find_unused_parameters=hardware.accelerator == "cpu" and hardware.ranks > 2)
    return pl.Trainer(
        accelerator=hardware.accelerator,
        devices=hardware.devices,
        num_nodes=hardware.num_nodes,
        precision="bf16-mixed" if hardware.precision == "bf16-mixed" else "32-true",
        strategy=ddp if several else "auto",
        # However they were started, ranks have torchrun's variables. A lone one ignores the cluster around it.
        plugins=[TorchElasticEnvironment() if several else LightningEnvironment()],
        max_steps=steps,
        callbacks=[monitor],
        default_root_dir=scratch,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
