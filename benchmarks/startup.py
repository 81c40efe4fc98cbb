"""How long a user waits for `unmt --help` and for one translated line: wall seconds, the median of a few runs."""

import statistics
import tempfile
from collections.abc import Iterator
from importlib import import_module

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import SRC, multi30k
from benchmarks.translation_inputs import DIRECTION, UNMT, exported_model, neural_model, trained
from unmt.data.text import read_lines, write_lines

RUNS = 3


def run(setup: Setup) -> Iterator[Row]:
    line = setup.folder / "line.txt"
    write_lines(line, [next(read_lines(multi30k(setup).test[SRC]))])

    def row(work: str, *command: object, runs: int = RUNS) -> Row:
        seconds = statistics.median(timed(command, line).wall for _ in range(runs))
        return Row(work, "", seconds, None, "wall time")

    translate, phrases = [*UNMT, "translate", *DIRECTION], trained(setup, "usmt")
    yield row("`unmt --help`", *UNMT, "--help")
    with tempfile.TemporaryDirectory() as cache:  # of Numba's compiled code
        command = ["env", f"NUMBA_CACHE_DIR={cache}", *translate, phrases]
        yield row("One line, phrase-based, the first time after installing", *command, runs=1)
        yield row("One line, phrase-based", *command)
    yield row("One line, torch", *translate, neural_model(setup))
    import_module("ctranslate2")  # so that it is reported if it is missing
    yield row("One line, exported", *translate, exported_model(setup, "int8"))
