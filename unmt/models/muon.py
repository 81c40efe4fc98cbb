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
        alike: defaultdict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            state = self.state[matrix]
            if not state:  # AdamW expects a step count when it loads a state
                state.update(momentum=torch.zeros_like(matrix), step=torch.zeros(()))
            direction = matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            if matrix.size(0) > matrix.size(1):
                matrix, direction = matrix.T, direction.T
            alike[matrix.shape].append((matrix, direction.to(self.dtype)))
        for shape, pairs in alike.items():
            updates = orthogonalize(torch.stack([direction for _, direction in pairs]))
            for (matrix, _), update in zip(pairs, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-0.2 * group["lr"] * shape[1] ** 0.5)
