"""The devices a run trains on. They guide the default sizes, but are never part of a cache key."""

import os
from dataclasses import dataclass
from typing import Literal

from unmt.errors import UserError
from unmt.options import Count, Natural


def launched_ranks() -> int:
    """How many ranks this process is one of, as torchrun, srun or our own driver has started them."""
    given = os.environ.get
    if given("RANK") and given("WORLD_SIZE"):
        return int(os.environ["WORLD_SIZE"])
    if not given("SLURM_PROCID"):
        return 1
    # An sbatch script is told of all the tasks that it may start, but is one process until it calls srun.
    allocated = 1 if given("ENVIRONMENT") == "BATCH" else given("SLURM_NTASKS", 1)
    return int(given("SLURM_STEP_NUM_TASKS", allocated))


def launched_rank() -> int | None:
    """This process's rank if it is one of several, else None."""
    return int(os.environ.get("RANK") or os.environ["SLURM_PROCID"]) if launched_ranks() > 1 else None


@dataclass(frozen=True)
class Hardware:
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    devices: Count | Literal["auto", -1] | list[Natural] = 1  # per node; more than one trains with DDP
    num_nodes: Count = 1
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"  # auto: bfloat16 where the device has it

    @property
    def ranks_per_node(self) -> int:
        """Of resolved hardware."""
        return len(self.devices) if isinstance(self.devices, list) else int(self.devices)

    @property
    def ranks(self) -> int:
        return self.ranks_per_node * self.num_nodes

    def device(self, local_rank: int = 0) -> str:
        """Of resolved hardware: torch's name for the device of one of this node's ranks."""
        if self.accelerator != "cuda":
            return "cpu"
        return f"cuda:{self.devices[local_rank] if isinstance(self.devices, list) else local_rank}"

    def resolved(self) -> "Hardware":
        """With each `auto` replaced by what this machine has."""
        import torch  # here, so that this module is quick to import

        # A driver that is too old to use still counts its devices.
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        cuda = self.accelerator in ("gpu", "cuda") or (self.accelerator == "auto" and gpus > 0)
        devices = (max(1, gpus) if cuda else 1) if self.devices in ("auto", -1) else self.devices
        needed = max(devices, default=gpus) + 1 if isinstance(devices, list) else int(devices)
        if (cuda and needed > gpus) or (not cuda and isinstance(devices, list)):
            raise UserError(f"trainer.devices={self.devices} asks for GPUs, and {gpus * cuda} can be used")
        precision = self.precision
        if precision == "auto":
            if cuda:
                native = torch.cuda.is_bf16_supported(including_emulation=False)
            else:
                native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
            precision = "bf16-mixed" if native else "32-true"
        found = Hardware("cuda" if cuda else "cpu", devices, self.num_nodes, precision)
        if self.num_nodes > 1 and launched_rank() is None:
            raise UserError(f"trainer.num_nodes={self.num_nodes} needs torchrun or srun to start the ranks")
        if launched_ranks() not in (1, found.ranks):
            raise UserError(
                f"{launched_ranks()} ranks were launched, but trainer.devices={self.devices} on each of "
                f"trainer.num_nodes={self.num_nodes} makes {found.ranks}"
            )
        return found
