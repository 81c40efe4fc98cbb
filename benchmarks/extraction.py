"""From Multi30k's tokenised pairs to phrase and reordering tables on disk, beside fast_align and Moses.

Both align each way, symmetrise by grow-diag-final-and, extract up to five words and smooth by Kneser-Ney. Moses
writes one direction as gzipped text, and we write both as arrays. Our decoder scores both tables on the
validation pairs, with one language model and Moses' default weights.
"""

import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import SRC, TGT, bleu_of_model, multi30k, read_corpus, tokenized
from unmt.data.text import read_raw_lines, write_lines
from unmt.data.words import WordCorpus
from unmt.smt.lm import estimate
from unmt.smt.moses.tables import read_tables
from unmt.smt.supervised import SupervisedSettings, train_supervised

LENGTH = SupervisedSettings.max_phrase_length
SYMMETRIZATION = "grow-diag-final-and"


def run_peers(fast_align: Path, moses: Path, folder: Path, pairs: tuple[Path, Path]) -> tuple[float, float]:
    """The CPU seconds of aligning, and of Moses' steps 4 to 7. The tables are left in `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write_lines(folder / "pairs", map(" ||| ".join, zip(*map(read_raw_lines, pairs), strict=True)))
    aligner = [fast_align / "fast_align", "-i", "pairs", "-d", "-o", "-v"]
    commands = {
        "forward": aligner,
        "backward": [*aligner, "-r"],
        f"aligned.{SYMMETRIZATION}": [
            fast_align / "atools",
            "-i",
            "forward",
            "-j",
            "backward",
            "-c",
            SYMMETRIZATION,
        ],
    }
    aligning = 0.0
    for name, command in commands.items():
        cost = timed(command, cwd=folder)
        (folder / name).write_text(cost.output)
        aligning += cost.cpu
    options = {
        "corpus": pairs[0].with_suffix(""),
        "f": SRC,
        "e": TGT,
        "model-dir": folder,
        "first-step": 4,
        "last-step": 7,
        "cores": 1,
        "alignment": SYMMETRIZATION,
        "max-phrase-length": LENGTH,
        "reordering": "msd-bidirectional-fe",
        "score-options": "--KneserNey",
    }
    script = moses / "scripts/training/train-model.perl"
    return aligning, timed(
        [script, *(f"--{name}={value}" for name, value in options.items())], cwd=folder
    ).cpu


def run(setup: Setup) -> Iterator[Row]:
    corpora, folder = multi30k(setup), setup.folder / "extraction"
    pairs, valid = tokenized(setup, "train", corpora.parallel), tokenized(setup, "valid", corpora.valid)
    a, b = map(read_corpus, pairs)
    lms = estimate(a, prune=()), estimate(b, prune=())
    a, b = (WordCorpus(corpus.words, corpus.sentences.take(np.arange(100))) for corpus in (a, b))
    train_supervised((a, b), lms, SupervisedSettings())  # compiles

    start = time.process_time()
    a, b = map(read_corpus, pairs)
    models = train_supervised((a, b), lms, SupervisedSettings())
    for number, model in enumerate(models):
        model.table.save(folder / f"table{number}")
    ours = time.process_time() - start

    theirs, quality = None, f"BLEU {bleu_of_model(models[0], *valid):.2f} with {len(models[0].table):,} pairs"
    if setup.moses and setup.fast_align:
        folder /= "moses"
        aligning, extracting = run_peers(setup.fast_align, setup.moses, folder, pairs)
        reordering = folder / "reordering-table.wbe-msd-bidirectional-fe.gz"
        sources, targets, table = read_tables(folder / "phrase-table.gz", 4, reordering, LENGTH)
        peer = replace(models[0], source_words=sources, target_words=targets, table=table)
        theirs = aligning + extracting
        quality += f" against {bleu_of_model(peer, *valid):.2f} with {len(table):,}; fast_align takes {aligning:.1f} s"
    yield Row(
        "Alignment, extraction and scoring, 29,000 pairs", "fast_align and Moses", ours, theirs, quality
    )
