"""`unmt translate` with a `usmt` model of Multi30k's halves on 100,000 lines, on two cores and on one."""

import os
import sys
from collections.abc import Iterator
from itertools import islice

from benchmarks.comparison import Row, Setup
from benchmarks.phrase_inputs import SRC, TGT, multi30k, on_cores, spliced_captions, usmt_stages
from unmt.data.text import write_lines
from unmt.pipeline.cache import Cache
from unmt.smt.unsupervised import RefinementSettings
from unmt.translators.folder import load

LINES = 100_000
WORK, PEER = f"unmt translate, usmt, {LINES:,} spliced captions; two cores, wall time", "unmt on one core"


def run(setup: Setup) -> Iterator[Row]:
    if len(os.sched_getaffinity(0)) < 2:
        yield Row(WORK, PEER, None, None)
        return
    cache = Cache(setup.folder / "cache")
    model = cache.build(usmt_stages(multi30k(setup), RefinementSettings.rounds)).output
    write_lines(text := setup.folder / "bulk.txt", islice(spliced_captions(setup, SRC), LINES))
    load(model).translate("ein Mann", SRC, TGT)  # compiles
    command = [sys.executable, "-m", "unmt", "translate", model, "--from", SRC, "--input", text]
    two, one = (on_cores(cores, command) for cores in (2, 1))
    quality = "the same lines" if two.output == one.output else "OTHER LINES"
    yield Row(WORK, PEER, two.wall, one.wall, f"{quality}; {two.memory:.0f} MiB")
