"""Spreading GIL-free kernels over the cores. Results come back in order, whatever the number of threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Result = TypeVar("Result")


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """(start, stop) ranges that cover `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def thread_map(function: Callable[..., Result], *arguments: Iterable) -> Iterator[Result]:
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        yield from pool.map(function, *arguments)
