"""The devices a run trains on. They guide the default sizes, but are never part of a cache key."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from unmt.errors import UserError
from unmt.options import Count


def launched_rank() -> int | None:
    """This process's rank if torchrun or srun started one process per rank, else None."""
    for rank, ranks in (("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")):
        if rank in os.environ and int(os.environ.get(ranks, 1)) > 1:
            return int(os.environ[rank])
    return None


@dataclass(frozen=True)
class Hardware:
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    devices: Count = 1  # per node; more than one trains with DDP
    num_nodes: Count = 1
    precision: Literal["auto", "32-true", "bf16-mixed"] = "auto"  # auto: bfloat16 where the device has it

    @property
    def ranks(self) -> int:
        return self.devices * self.num_nodes

    def resolved(self) -> "Hardware":
        """With each `auto` replaced by what this machine has."""
        import torch  # here, so that systems without gradients never load it

        if self.num_nodes > 1 and launched_rank() is None:
            raise UserError(f"trainer.num_nodes={self.num_nodes} needs torchrun or srun to start the ranks")
        if self.ranks == 1 and launched_rank() is not None:
            raise UserError("several ranks were launched; set trainer.devices and trainer.num_nodes to match")
        gpus = torch.cuda.device_count()
        cuda = self.accelerator in ("gpu", "cuda") or (self.accelerator == "auto" and gpus > 0)
        if cuda and gpus < self.devices:
            raise UserError(f"trainer.devices={self.devices} needs as many GPUs, and {gpus} were found")
        precision = self.precision
        if precision == "auto":
            if cuda:
                native = torch.cuda.is_bf16_supported(including_emulation=False)
            else:
                native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
            precision = "bf16-mixed" if native else "32-true"
        return replace(self, accelerator="cuda" if cuda else "cpu", precision=precision)
