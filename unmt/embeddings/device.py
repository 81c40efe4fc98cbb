"""Where large products and searches run: on the CPU's cores in NumPy, or on a GPU in torch.

An array that was `put` on a device takes slices, `@`, `.T` and `argmax(1)` alike in both libraries.
"""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.hardware import Hardware
from unmt.threads import blocks, single_threaded_blas, thread_map

Matrix = NDArray[np.float32]

CPU_BLOCK, GPU_BLOCK = 1 << 23, 1 << 28  # entries of a product that a thread or a GPU holds at a time
TASK_ROWS = 320  # at most, so that there are tasks for all cores
_RUN = 32  # scores that are passed over at once


class Neighbours(NamedTuple):
    indices: NDArray[np.int64]  # [queries, k], best first
    scores: Matrix  # [queries, k]


@njit(cache=True, nogil=True)
def _select(scores: NDArray, indices: NDArray, best: NDArray) -> None:
    """Insertion into a sorted list. Few scores get in, and the test of a whole run of them is vectorised."""
    last = best.shape[1] - 1
    for row in range(len(scores)):
        for start in range(0, scores.shape[1], _RUN):
            run, bar, above = scores[row, start : start + _RUN], best[row, last], False
            for i in range(len(run)):
                above |= run[i] > bar
            if not above and start > last:
                continue
            for i in range(len(run)):
                at = min(start + i, last)
                if start + i <= last or run[i] > best[row, last]:
                    while at > 0 and best[row, at - 1] < run[i]:
                        best[row, at], indices[row, at] = best[row, at - 1], indices[row, at - 1]
                        at -= 1
                    best[row, at], indices[row, at] = run[i], start + i


class Device:
    """The CPU. No result depends on the number of threads."""

    def put(self, array: NDArray) -> Any:
        return array

    def get(self, array: Any) -> NDArray:
        return array

    def top_k(self, scores: Any, k: int) -> Neighbours:
        """The k highest entries of each row, or all of them if there are fewer."""
        shape = len(scores), min(k, scores.shape[1])
        found = Neighbours(np.empty(shape, np.int64), np.zeros(shape, scores.dtype))
        _select(scores, *found)
        return found

    def map(self, function: Callable[[Any], Any], tasks: Iterable) -> list:
        with single_threaded_blas():
            return list(thread_map(function, tasks))

    def tasks(self, rows: int, columns: int) -> list[slice]:
        """The rows of a product, in parts of about equal size: one, or an even number."""
        most = max(1, min(TASK_ROWS, CPU_BLOCK // columns))
        size = most if rows <= most else -(-rows // (2 * -(-rows // (2 * most))))
        return [slice(*ends) for ends in blocks(rows, size)]

    def release(self) -> None:
        """Give back the memory that is no longer used, for the ranks that train next."""

    def product(self, x: Matrix, y: Matrix) -> Matrix:
        """x @ y.T"""
        result, keys = np.empty((len(x), len(y)), x.dtype), self.put(y)

        def fill(rows: slice) -> None:
            result[rows] = self.get(self.put(x[rows]) @ keys.T)

        self.map(fill, self.tasks(len(x), len(y)))
        return result


@dataclass(frozen=True)
class TorchDevice(Device):
    name: str

    def put(self, array: NDArray) -> Any:
        import torch

        return torch.as_tensor(array, device=self.name)

    def get(self, array: Any) -> NDArray:
        return array.cpu().numpy()

    def top_k(self, scores: Any, k: int) -> Neighbours:
        best, indices = scores.topk(min(k, scores.shape[1]))
        return Neighbours(self.get(indices), self.get(best))

    def map(self, function: Callable[[Any], Any], tasks: Iterable) -> list:
        return list(map(function, tasks))

    def tasks(self, rows: int, columns: int) -> list[slice]:
        return [slice(*ends) for ends in blocks(rows, max(1, GPU_BLOCK // columns))]

    def release(self) -> None:
        import torch

        torch.cuda.empty_cache()


CPU = Device()


def device_of(hardware: Hardware) -> Device:
    """The run's first GPU, if it has any. torch is slow to import, so it is not asked where no driver is."""
    driver = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    if hardware.accelerator == "cpu" or (hardware.accelerator == "auto" and not driver):
        return CPU
    name = hardware.resolved().device()
    return CPU if name == "cpu" else TorchDevice(name)
