"""Wall time of the phrase-based stages on two cores, beside the same on one.

Each count of cores gets a new process that is pinned to them. Numba has compiled by then. They take turns, and each
work's quickest round counts: a virtual machine can be many times slower to give out memory for the first time.

One core is timed twice: with the second idle, and with a Python loop on it. Two virtual cores are often two threads of
one real core, so that each slows down when the other works. The loop makes the one core as slow as each of the two.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.comparison import Cost, Row, Setup, pinned, timed
from benchmarks.phrase_inputs import SRC, TGT, multi30k, usmt_stages
from unmt.data.text import read_lines
from unmt.data.words import WordCorpus
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage
from unmt.smt.alignment import align
from unmt.smt.decoder import decode
from unmt.smt.lm import estimate
from unmt.smt.supervised import TUNING_SEARCH, SupervisedSettings, train_supervised
from unmt.smt.tuning import tune
from unmt.threads import thread_map

ROUNDS = 2
CONTROL = "Control: two unrelated Python loops"
LOOP = "d = {}\nfor i in range(8_000_000): d[str(i % 3000)] = i"
ALIGNING = "Aligning Multi30k's pairs"  # which the next work does again

Work = tuple[str, Callable[[], str]]  # its name, and what does it and gives a digest of the result


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def stages(cache: Cache, named: dict[str, list[Stage]]) -> Iterator[Work]:
    for name, group in named.items():
        yield name, lambda group=group: " ".join(cache.build(stage).digest for stage in group)


def unsupervised(setup: Setup, cache: Cache) -> Iterator[Work]:
    first_round = usmt_stages(multi30k(setup), rounds=1)
    for lm in first_round.lms.values():
        cache.build(lm)
    named = {
        "Lexicon of Multi30k's halves": [first_round.induced.lexicons],
        "Their first phrase tables": [first_round.induced],
        "A round of back-translation": [first_round],
    }
    return stages(cache, named)


def supervised(setup: Setup, lines: int | None = None) -> Iterator[Work]:
    corpora = multi30k(setup)
    a, b, sources, references = (
        WordCorpus.from_lines(islice(read_lines(files[code]), lines))
        for files in (corpora.parallel, corpora.valid)
        for code in (SRC, TGT)
    )
    lms, models = (estimate(a, prune=()), estimate(b, prune=())), []

    def train() -> str:
        models.extend(train_supervised((a, b), lms, SupervisedSettings()))
        return digest(*(model.table.scores for model in models))

    rows, rng = np.flatnonzero(a.sentences.lengths * b.sentences.lengths), np.random.default_rng(1)
    yield (
        ALIGNING,
        lambda: digest(align(a.sentences.take(rows), b.sentences.take(rows)).source_links),
    )
    yield "The same with extraction and scoring", train
    yield "Decoding its validation set", lambda: digest(decode(models[0], sources).scores)
    yield (
        "Tuning on it, two iterations",
        lambda: digest(tune(models[0], sources, references, TUNING_SEARCH, rng, 2).weights),
    )


def works(setup: Setup, cache: Cache) -> Iterator[Work]:
    for _, work in supervised(setup, lines=30):  # compiles
        work()
    return chain(unsupervised(setup, cache), supervised(setup))


def control() -> str:
    """What the machine gives to work that shares nothing. Virtual cores are often less than whole ones."""
    command = [sys.executable, "-S", "-c", LOOP]
    return str(list(thread_map(subprocess.call, [command] * 2)))


def measure(list_works: Callable[[Setup, Cache], Iterator[Work]]) -> None:
    """What a pinned process does: print each work's name, seconds and digest."""
    setup = Setup(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory(dir=setup.folder) as folder:
        for name, work in chain([(CONTROL, control)], list_works(setup, Cache(Path(folder)))):
            start = time.perf_counter()
            result = work()
            print(json.dumps([name, time.perf_counter() - start, result]))


@contextmanager
def busy(core: int) -> Iterator[None]:
    """The loop also ends if this process is killed."""
    script = f"import os\nwhile os.getppid() == {os.getpid()}: exec({LOOP!r})"
    with subprocess.Popen([sys.executable, "-S", "-c", script]) as loop:
        try:
            os.sched_setaffinity(loop.pid, [core])
            yield
        finally:
            loop.kill()


def on_cores(count: int, command: Sequence[object], beside_loop: bool = False) -> Cost:
    second = busy(sorted(os.sched_getaffinity(0))[1]) if beside_loop else nullcontext()
    with second, pinned(count):  # some libraries heed no setting for threads
        return timed(command, threads=count)


def compare(setup: Setup, module: str, whole: str) -> Iterator[Row]:
    """A row for each work, and one called `whole` for their sum."""
    if len(os.sched_getaffinity(0)) < 2:
        yield Row(f"{module} needs two cores", "", None, None)
        return
    command = [sys.executable, "-m", module, setup.folder]
    turns = [(2, False), (1, False), (1, True)]
    outputs = [on_cores(count, command, beside_loop).output for count, beside_loop in turns * ROUNDS]
    totals = np.zeros(len(turns))
    for runs in zip(*(map(json.loads, output.splitlines()) for output in outputs), strict=True):
        names, seconds, results = zip(*runs, strict=True)
        quickest = np.reshape(seconds, (ROUNDS, -1)).min(axis=0)
        totals += quickest * (names[0] not in (CONTROL, ALIGNING))
        yield _row(names[0], quickest, "the same result" if len(set(results)) == 1 else "ANOTHER RESULT")
    yield _row(whole, totals)


def _row(work: str, seconds: np.ndarray, *notes: str) -> Row:
    two, one, beside_loop = seconds.tolist()
    quality = "; ".join([f"beside a busy core {beside_loop:.4g} s, {beside_loop / two:.2f}×", *notes])
    return Row(f"{work}; two cores, wall time", "unmt on one core", two, one, quality)


def run(setup: Setup) -> Iterator[Row]:
    Cache(setup.folder / "cache").build(usmt_stages(multi30k(setup), rounds=1))  # compiles
    return compare(setup, __name__, "All of those phrase-based stages")


if __name__ == "__main__":
    measure(works)
