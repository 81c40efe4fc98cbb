"""What keeps a GPU busy: copies that do not wait for it, and a decoding step that is launched as one graph."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel


def upload(array: NDArray, device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)


def any_shape_attention() -> AbstractContextManager:
    """Leaves out cuDNN's attention, which plans anew for each shape of batch."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


@dataclass
class _Recorder:
    stream: torch.cuda.Stream  # the default stream cannot be recorded
    first: torch.cuda.CUDAGraph | None = None  # keeps alive the memory pool that all later ones use


@cache
def _recorder(device: int) -> _Recorder:
    return _Recorder(torch.cuda.Stream(device))


def record(step: Callable[[], None]) -> Callable[[], None]:
    """Run `step` once, and return a function that repeats it. Recording again ends that function's validity.

    The step must keep its state in tensors that it updates in place. `torch.cuda.graph` would do this too, but it
    empties the allocator's cache, which each batch would pay for.
    """
    recorder, graph = _recorder(torch.cuda.current_device()), torch.cuda.CUDAGraph()
    recorder.stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(recorder.stream):
        step()  # sets up cuBLAS for this stream, and autocast's copies of the weights
        # Other threads, such as NCCL's watchdog, may go on using the device.
        graph.capture_begin(recorder.first.pool() if recorder.first else None, "thread_local")
        try:
            step()
        finally:
            graph.capture_end()
    torch.cuda.current_stream().wait_stream(recorder.stream)
    recorder.first = recorder.first or graph
    return graph.replay
