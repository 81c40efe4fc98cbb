"""Spreading work that holds the GIL, such as tokenising, over processes. Results come back in order.

The pool is loky's: unlike the standard library's, it neither forks our locks nor runs the user's script again.
A worker imports the module of its function, so that should be a light one.
"""

import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any

from unmt.errors import UserError
from unmt.threads import AHEAD, cores, map_ahead

FEW = 8  # tasks that are done sooner than workers start
MOST_WORKERS = 16  # one process cannot feed more


def process_map[Item, Result](function: Callable[[Item], Result], tasks: Iterable[Item]) -> Iterator[Result]:
    """Each worker keeps one copy of `function` for all its tasks, with whatever that has cached."""
    tasks = iter(tasks)
    first = list(islice(tasks, FEW + 1))
    if len(first) <= FEW or cores() == 1:
        yield from map(function, chain(first, tasks))
        return
    import loky

    workers = min(cores(), MOST_WORKERS)
    pool = loky.get_reusable_executor(
        workers, initializer=_follow, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    copies = repeat(pickle.dumps((function, os.urandom(16))))
    try:
        yield from map_ahead(pool, AHEAD * workers, _call, copies, chain(first, tasks))
    except BrokenExecutor:
        raise UserError(
            "a worker process was killed, perhaps for lack of memory; lower NUMBA_NUM_THREADS"
        ) from None


def _follow(parent: int) -> None:
    """Ctrl-C is for the parent to report, and a worker does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _call(function: bytes, task: object) -> Any:
    result = _restore(function)(task)
    gc.freeze()  # or loky's collection, once a second, would go through all that has been cached
    return result


@lru_cache(maxsize=1)
def _restore(function: bytes) -> Callable:
    return pickle.loads(function)[0]
