"""Our decoder beside Moses with cube pruning, on one model: decoding captions and news, and loading text tables.

Each decoder translates one line before its clock for decoding starts. A line agrees if the text is the same and
so is the score.
"""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import CUBE_PRUNING, SRC, TGT, cpu_seconds, moses_ini, multi30k, tokenized
from unmt.corpora.files import find_aligned
from unmt.data.text import read_raw_lines, write_lines
from unmt.errors import UserError
from unmt.smt.moses import read_model
from unmt.translators.moses import translate_tokenized

PEER = "Moses, cube pruning 400"
TOLERANCE = 0.01
NEWS_LINES = 300
LONG = 25  # tokens from which a news sentence is taken


class Output(NamedTuple):
    tokens: list[str]
    score: float


@contextmanager
def moses_decoder(checkout: Path, ini: Path) -> Iterator[subprocess.Popen]:
    command = [checkout / "bin/moses", "-f", ini.name, "-threads", "1", "-v", "0", "-output-hypo-score"]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    words = [*map(str, command), *CUBE_PRUNING]
    with subprocess.Popen(
        words, cwd=ini.parent, stdin=pipe, stdout=pipe, stderr=quiet, encoding="utf-8"
    ) as moses:
        yield moses


def ask(moses: subprocess.Popen, lines: Iterable[str]) -> Iterator[Output]:
    assert moses.stdin and moses.stdout
    for line in lines:
        print(line, file=moses.stdin, flush=True)
        if not (fields := moses.stdout.readline().split()):
            raise UserError(f"Moses stopped; to see why, run it in the model's folder: {moses.args!r}")
        yield Output(fields[1:], float(fields[0]))


def agreement(ours: list[Output], theirs: list[Output]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    same = sum(a.tokens == b.tokens and abs(a.score - b.score) <= TOLERANCE for a, b in pairs)
    better, worse = (sum(sign * (a.score - b.score) > TOLERANCE for a, b in pairs) for sign in (1, -1))
    means = " against ".join(f"{mean(output.score for output in side):.3f}" for side in (ours, theirs))
    return f"{same} lines agree, {better} score higher and {worse} lower; mean score {means}"


def inputs(setup: Setup) -> dict[str, list[str]]:
    texts = {"captions": list(read_raw_lines(tokenized(setup, "test", multi30k(setup).test)[0]))}
    if setup.news:
        lines = read_raw_lines(tokenized(setup, "news", find_aligned("--news", setup.news, (SRC, TGT)))[0])
        texts["long news sentences"] = [line for line in lines if len(line.split()) >= LONG][:NEWS_LINES]
    return texts


def run(setup: Setup) -> Iterator[Row]:
    ini, texts = moses_ini(setup), inputs(setup)
    model, first = read_model(ini), texts["captions"][:1]
    list(translate_tokenized(model, first))  # compiles
    write_lines(one_line := setup.folder / "one-line.txt", first)
    loading = timed([sys.executable, "-m", "unmt", "translate", ini, "--tokenized"], one_line)
    with ExitStack() as stack:
        moses = stack.enter_context(moses_decoder(setup.moses, ini)) if setup.moses else None
        theirs, quality = None, ""
        if moses:
            same = next(ask(moses, first)).tokens == loading.output.split()
            theirs, quality = cpu_seconds(moses.pid), "the same line" if same else "another line"
        yield Row("Starting, loading text tables and one line", "Moses", loading.cpu, theirs, quality)
        for name, lines in texts.items():
            start = time.process_time()
            scored = [line.split("\t") for line in translate_tokenized(model, lines, scores=True)]
            ours = time.process_time() - start
            if moses:
                start, outputs = cpu_seconds(moses.pid), list(ask(moses, lines))
                theirs = cpu_seconds(moses.pid) - start
                quality = agreement([Output(text.split(), float(score)) for text, score in scored], outputs)
            words = sum(len(line.split()) for line in lines)
            yield Row(
                f"Phrase decoding, {len(lines):,} {name} ({words:,} words)", PEER, ours, theirs, quality
            )
