"""`unmt translate` with a `usmt` model of Multi30k's halves on 100,000 lines, with all cores."""

import os
import sys
from collections.abc import Iterator
from itertools import islice

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import SRC, TGT, multi30k, spliced_captions, usmt_stages
from unmt.data.text import write_lines
from unmt.pipeline.cache import Cache
from unmt.smt.unsupervised import RefinementSettings
from unmt.translators.folder import load

LINES = 100_000


def run(setup: Setup) -> Iterator[Row]:
    cache = Cache(setup.folder / "cache")
    model = cache.build(usmt_stages(multi30k(setup), RefinementSettings.rounds)).output
    write_lines(text := setup.folder / "bulk.txt", islice(spliced_captions(setup, SRC), LINES))
    load(model).translate("ein Mann", SRC, TGT)  # compiles
    command = [sys.executable, "-m", "unmt", "translate", model, "--from", SRC, "--input", text]
    cores = len(os.sched_getaffinity(0))
    cost = timed(command, threads=cores)
    lines = cost.output.count("\n")
    quality = f"{lines / cost.wall:,.0f} lines a second, {cost.cpu:.0f} CPU s, {cost.memory:.0f} MiB"
    yield Row(
        f"`unmt translate`, usmt, {lines:,} spliced captions; wall time on {cores} core(s)",
        "",
        cost.wall,
        None,
        quality,
    )
