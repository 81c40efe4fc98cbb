"""Tuning one model's weights on Multi30k's validation pairs, beside Moses' mert-moses.pl.

Both start from the same moses.ini and use 100-best lists. Ours runs to its end, which is six decodings. Moses is
stopped when it has decoded with weights that are as good, or after as many decodings.
"""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.comparison import Row, Setup
from benchmarks.phrase_inputs import (
    CUBE_PRUNING,
    bleu_of_lines,
    bleu_of_model,
    cpu_seconds,
    moses_ini,
    multi30k,
    read_corpus,
    tokenized,
)
from unmt.data.text import read_raw_lines
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.model import PhraseModel
from unmt.smt.moses import read_model
from unmt.smt.supervised import TUNING_SEARCH, SupervisedSettings
from unmt.smt.tuning import tune

ITERATIONS = SupervisedSettings.tuning_iterations
DECODED = "Scoring the nbestlist."  # what mert-moses.pl says after each run of the decoder


def run_ours(ini: Path, sources: Path, references: Path, lines: int | None = None) -> PhraseModel:
    def first(path: Path) -> WordCorpus:
        corpus = read_corpus(path)
        return WordCorpus(corpus.words, corpus.sentences.take(np.arange(lines or len(corpus.sentences))))

    model, rng = read_model(ini).model, np.random.default_rng(1)
    return tune(model, first(sources), first(references), TUNING_SEARCH, rng, ITERATIONS)


def run_moses(
    moses: Path, folder: Path, ini: Path, sources: Path, references: Path, goal: float
) -> list[tuple[float, float]]:
    """The CPU seconds so far and the BLEU, after each run of the decoder."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "moses.ini").write_text(ini.read_text().replace(" path=", f" path={ini.parent}/"))
    command = [
        moses / "scripts/training/mert-moses.pl",
        sources,
        references,
        moses / "bin/moses",
        "moses.ini",
    ]
    options = ["--mertdir", moses / "bin", "--predictable-seeds", "--decoder-flags"]
    flags = " ".join([*CUBE_PRUNING, "-threads 1 -v 0"])
    curve, log = [], []
    with subprocess.Popen(
        [str(word) for word in (*command, *options, flags)],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        process_group=0,
    ) as mert:
        assert mert.stderr
        try:
            for line in mert.stderr:
                log.append(line)
                if line.startswith(DECODED):
                    seconds, output = cpu_seconds(mert.pid), folder / f"mert-work/run{len(curve) + 1}.out"
                    curve.append((seconds, bleu_of_lines(list(read_raw_lines(output)), references)))
                    if curve[-1][1] >= goal or len(curve) > ITERATIONS:
                        return curve
        finally:
            os.killpg(mert.pid, signal.SIGTERM)
    if mert.returncode > 0 or not curve:
        raise UserError(f"mert-moses.pl failed:\n{''.join(log[-20:])}")
    return curve


def run(setup: Setup) -> Iterator[Row]:
    ini, pairs = moses_ini(setup), tokenized(setup, "valid", multi30k(setup).valid)
    run_ours(ini, *pairs, lines=5)  # compiles
    start = time.process_time()
    model = run_ours(ini, *pairs)
    ours, bleu = time.process_time() - start, bleu_of_model(model, *pairs)
    theirs, quality, stopped = None, f"BLEU {bleu:.2f}", False
    if setup.moses:
        curve = run_moses(setup.moses, setup.folder / "mert", ini, *pairs, bleu)
        theirs, stopped = curve[-1][0], curve[-1][1] < bleu
        quality += "; Moses " + ", ".join(f"{score:.2f} at {seconds:.0f} s" for seconds, score in curve)
    yield Row("Weight tuning to the same BLEU", "Moses' MERT", ours, theirs, quality, stopped)
