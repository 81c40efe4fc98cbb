"""Muon (Jordan et al. 2024) for the layers' matrices, with AdamW for everything else, as one optimiser.

Muon replaces each matrix's momentum by the nearest orthogonal matrix, scaled to the size of an AdamW update
(Liu et al. 2025). `torch.optim.Muon` would need a second optimiser, and works in bfloat16 even on processors
that only emulate it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95


def orthogonalize(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring the singular values of [n, rows <= columns] matrices near 1."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.AdamW):
    def __init__(
        self,
        matrices: Iterable[Tensor],
        others: Iterable[Tensor],
        dtype: torch.dtype,
        **adamw: Any,
    ) -> None:
        super().__init__([{"params": list(others)}, {"params": list(matrices)}], **adamw)
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        group = self.param_groups.pop()  # hide the matrices from AdamW
        try:
            super().step()
        finally:
            self.param_groups.append(group)
        self._step_matrices(group)
        return loss

    @torch.no_grad()
    def _step_matrices(self, group: dict[str, Any]) -> None:
        """Matrices of one shape go together, so that a GPU gets few launches."""
        alike: defaultdict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                if not self.state[matrix]:  # AdamW expects a step count when it loads a state
                    self.state[matrix].update(momentum=torch.zeros_like(matrix), step=torch.zeros(()))
                alike[matrix.shape].append(matrix)
        for shape, matrices in alike.items():
            gradients = [matrix.grad for matrix in matrices if matrix.grad is not None]
            momenta = [self.state[matrix]["momentum"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            directions = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM)).to(self.dtype)
            updates = orthogonalize(directions) if shape[0] <= shape[1] else orthogonalize(directions.mT).mT
            updates = updates.to(matrices[0].dtype, memory_format=torch.contiguous_format)
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-0.2 * group["lr"] * max(shape) ** 0.5)
