"""Wall time of the phrase-based stages on two cores, beside the same on one.

Each count of cores gets a new process that is pinned to them. Numba has compiled by then. They take turns, and each
work's quickest round counts: a virtual machine can be many times slower to give out memory for the first time.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.comparison import Cost, Row, Setup, pinned, timed
from benchmarks.phrase_inputs import SRC, TGT, multi30k, usmt_stages
from unmt.data.text import read_lines
from unmt.data.words import WordCorpus
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage
from unmt.smt.decoder import decode
from unmt.smt.lm import estimate
from unmt.smt.supervised import SupervisedSettings, train_supervised
from unmt.smt.unsupervised import RefinementSettings
from unmt.threads import thread_map

ROUNDS = 3
CONTROL = "Control: two unrelated Python loops"

Work = tuple[str, Callable[[], str]]  # its name, and what does it and gives a digest of the result


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def stages(cache: Cache, named: dict[str, list[Stage]]) -> Iterator[Work]:
    for name, group in named.items():
        yield name, lambda group=group: " ".join(cache.build(stage).digest for stage in group)


def unsupervised(setup: Setup, cache: Cache) -> Iterator[Work]:
    last_round = usmt_stages(multi30k(setup), RefinementSettings().rounds)
    for lm in last_round.lms.values():
        cache.build(lm)
    named = {
        "Lexicon of Multi30k's halves": [last_round.induced.lexicons],
        "Their first phrase tables": [last_round.induced],
        "Their rounds of back-translation": [last_round],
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
        models.extend(train_supervised((a, b), lms, SupervisedSettings(), 1, (sources, references)))
        return digest(*(array for model in models for array in (model.table.scores, model.weights)))

    yield "Supervised training on Multi30k, with tuning", train
    yield "Decoding its validation set", lambda: digest(decode(models[0], sources).scores)


def works(setup: Setup, cache: Cache) -> Iterator[Work]:
    for _, work in supervised(setup, lines=30):  # compiles
        work()
    return chain(unsupervised(setup, cache), supervised(setup))


def control() -> str:
    """What the machine gives to work that shares nothing. Virtual cores are often less than whole ones."""
    command = [sys.executable, "-S", "-c", "d = {}\nfor i in range(8_000_000): d[str(i % 3000)] = i"]
    return str(list(thread_map(subprocess.call, [command] * 2)))


def measure(list_works: Callable[[Setup, Cache], Iterator[Work]]) -> None:
    """What a pinned process does: print each work's name, seconds and digest."""
    setup = Setup(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory(dir=setup.folder) as folder:
        for name, work in chain([(CONTROL, control)], list_works(setup, Cache(Path(folder)))):
            start = time.perf_counter()
            result = work()
            print(json.dumps([name, time.perf_counter() - start, result]))


def on_cores(count: int, command: Sequence[object]) -> Cost:
    with pinned(count):  # some libraries heed no setting for threads
        return timed(command, threads=count)


def compare(setup: Setup, module: str, whole: str) -> Iterator[Row]:
    """A row for each work, and one called `whole` for their sum."""
    if len(os.sched_getaffinity(0)) < 2:
        yield Row(f"{module} needs two cores", "", None, None)
        return
    command = [sys.executable, "-m", module, setup.folder]
    outputs = [on_cores(count, command).output for count in (2, 1) * ROUNDS]
    totals = np.zeros(2)
    for runs in zip(*(map(json.loads, output.splitlines()) for output in outputs), strict=True):
        names, seconds, results = zip(*runs, strict=True)
        quickest = np.reshape(seconds, (ROUNDS, 2)).min(axis=0)
        totals += quickest * (names[0] != CONTROL)
        yield _row(names[0], quickest, "the same result" if len(set(results)) == 1 else "ANOTHER RESULT")
    yield _row(whole, totals)


def _row(work: str, seconds: np.ndarray, quality: str = "") -> Row:
    return Row(f"{work}; two cores, wall time", "unmt on one core", *seconds.tolist(), quality)


def run(setup: Setup) -> Iterator[Row]:
    Cache(setup.folder / "cache").build(usmt_stages(multi30k(setup), rounds=1))  # compiles
    return compare(setup, __name__, "All of those phrase-based stages")


if __name__ == "__main__":
    measure(works)
