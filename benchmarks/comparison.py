"""What the side-by-side timings share: where things are, how a command is timed, and a row of the table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from unmt.errors import UserError

THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


@dataclass(frozen=True)
class Setup:
    """The command line's options. A peer or an input that was not given is None."""

    folder: Path  # keeps the inputs that the benchmarks make, so that a second run finds them
    xlm: Path | None = None
    moses: Path | None = None
    fast_align: Path | None = None
    vecmap: Path | None = None
    news: Path | None = None
    model: Path | None = None
    moses_ini: Path | None = None
    novels: Path | None = None
    dictionary: Path | None = None


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    ours: float | None  # seconds; None if this machine cannot do the work
    theirs: float | None  # None if the peer is missing
    quality: str = ""  # what shows that both did the work equally well
    stopped: bool = False  # the peer was stopped before it got there, so its time is a lower bound


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, with those of child processes
    wall: float
    memory: float  # MiB at most
    output: str


def environment(threads: int = 1) -> dict[str, str]:
    return os.environ | dict.fromkeys(THREADS, str(threads))


@contextmanager
def pinned(count: int) -> Iterator[None]:
    """What is started meanwhile runs on so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def timed(
    command: Sequence[object], stdin: Path | None = None, cwd: Path | None = None, threads: int = 1
) -> Cost:
    """Run a command to its end."""
    words = [str(word) for word in command]
    with ExitStack() as files:
        out, log = (files.enter_context(tempfile.TemporaryFile("w+", errors="replace")) for _ in range(2))
        source = files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL
        start = time.perf_counter()
        process = subprocess.Popen(
            words, stdin=source, stdout=out, stderr=log, cwd=cwd, env=environment(threads)
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0)
        log.seek(0)
        if process.returncode:
            raise UserError(f"{' '.join(words)} failed:\n{log.read()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, out.read())
