"""Spreading GIL-free kernels over the cores. Results come back in order, whatever the number of threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from operator import call
from typing import Any

from threadpoolctl import ThreadpoolController

AHEAD = 4  # tasks under way for each worker

_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0
_caller = threading.local()  # `threads`: how many are sure to be at work, by the calls of `thread_map` above


def cores() -> int:
    """NUMBA_NUM_THREADS, or else all that this process may run on."""
    import numba  # here, as it is slow to import

    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def _at_work() -> int:
    return getattr(_caller, "threads", 1)


def own_cores() -> int:
    """This thread's share of them, for work that costs more the more parts it is cut into."""
    return -(-cores() // _at_work())


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """(start, stop) ranges that cover `count` items."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def map_ahead[Result](
    pool: Executor, ahead: int, function: Callable[..., Result], *arguments: Iterable
) -> Iterator[Result]:
    """`pool.map`, but only so many tasks ahead of the reader, so that neither input nor results pile up."""
    pending: deque[Future[Result]] = deque()
    try:
        for task in zip(*arguments, strict=False):
            pending.append(pool.submit(function, *task))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map[Result](
    function: Callable[..., Result], *arguments: Iterable, most: int | None = None
) -> Iterator[Result]:
    """With a thread for each core, or for `most` of them, which then read no further ahead than that."""
    threads = 1 if most == 1 else min(cores(), most or cores())  # one needs no Numba
    tasks = len(arguments[0]) if isinstance(arguments[0], Sized) else None
    if threads == 1 or tasks == 1:
        yield from map(function, *arguments)
        return
    at_work = _at_work() * min(threads, tasks or 1)
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_caller, "threads", at_work)) as pool:
        yield from map_ahead(pool, threads if most else AHEAD * threads, function, *arguments)


def together(*works: Callable[[], Any]) -> list[Any]:
    """The results of unlike pieces of work. What one leaves idle, the next can use."""
    return list(thread_map(call, works))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """For work that spreads its own products: BLAS's threads would compete, and round by their number."""
    global _blas_users
    with _blas_lock:  # the limit is the process's, so the last to leave lifts it
        if not _blas_users:
            _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
