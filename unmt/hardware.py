"""The devices a run trains on. They guide the default sizes, but are never part of a cache key."""

import os
from dataclasses import dataclass
from typing import Literal

from unmt.errors import UserError
from unmt.options import Count, Natural


def launched_rank() -> int | None:
    """This process's rank if torchrun or srun started one process per rank, else None."""
    for rank, ranks in (("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")):
        if rank in os.environ and int(os.environ.get(ranks, 1)) > 1:
            return int(os.environ[rank])
    return None


@dataclass(frozen=True)
class Hardware:
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    devices: Count | Literal["auto", -1] | list[Natural] = 1  # per node; more than one trains with DDP
    num_nodes: Count = 1
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"  # auto: bfloat16 where the device has it

    @property
    def ranks(self) -> int:
        """Of resolved hardware."""
        return (len(self.devices) if isinstance(self.devices, list) else int(self.devices)) * self.num_nodes

    def resolved(self) -> "Hardware":
        """With each `auto` replaced by what this machine has."""
        import torch  # here, so that systems without gradients never load it

        gpus = torch.cuda.device_count()
        cuda = self.accelerator in ("gpu", "cuda") or (self.accelerator == "auto" and gpus > 0)
        devices = (max(1, gpus) if cuda else 1) if self.devices in ("auto", -1) else self.devices
        needed = max(devices, default=gpus) + 1 if isinstance(devices, list) else int(devices)
        if needed > gpus if cuda else isinstance(devices, list):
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
        if found.ranks == 1 and launched_rank() is not None:
            raise UserError("several ranks were launched; set trainer.devices and trainer.num_nodes to match")
        return found
