"""CPU time to 7 BLEU from German to Czech on Multi30k's validation set, from the same halves.

Ours is the whole `unmt train` command from an empty cache, with the shortest of a few schedules that gets there.
XLM's clock runs only while it trains. Its settings are its own recipe's, scaled down to this corpus.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import multi30k
from benchmarks.translation_inputs import DIRECTION, UNMT
from benchmarks.xlm import Xlm
from unmt.corpora.files import Corpora, read_aligned
from unmt.data.subwords import Subwords
from unmt.data.text import read_lines, write_lines
from unmt.evaluation.scores import score
from unmt.hardware import Hardware
from unmt.models.architecture import Architecture

GOAL = 7.0
UPDATES = (100, 150, 200, 300, 600, 1200)  # ours, with a tenth as many for pretraining
PRETRAINING, HOUR, CHECKS = 1200, 3600, 10  # XLM's CPU seconds, and how often it is scored
SHAPE, PIECES = Architecture(192, 4, 768, 3, 3, pre_norm=False), 4000
OPTIMIZER = "--optimizer adam_inverse_sqrt,beta1=0.9,beta2=0.98,lr=0.001,warmup_updates=400"


def run(setup: Setup) -> Iterator[Row]:
    corpora = multi30k(setup)
    theirs, best = train_xlm(setup.xlm, corpora) if setup.xlm else (None, 0.0)
    ours, bleu = train_ours(setup.folder / "learning", corpora)
    quality = f"BLEU {bleu:.1f}" + (f"; XLM's best {best:.1f}" if theirs else "")
    yield Row("Training `xlm_unmt` to 7 BLEU", "XLM", ours, theirs, quality, stopped=best < GOAL)


def train_ours(folder: Path, corpora: Corpora) -> tuple[float | None, float]:
    valid = read_aligned(corpora.valid)
    for updates in UPDATES:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for language, text in corpora.monolingual.items():
            write_lines(folder / language, read_lines(text))
        write_lines(folder / "valid", valid["de"])
        data = "data=text data.src=de data.tgt=cs data.mono_src=de data.mono_tgt=cs cache_dir=cache output_dir=out"
        options = f"system=xlm_unmt trainer.accelerator=cpu {data}".split()
        for stage, steps in (("pretraining", updates // 10), ("training", updates)):
            options += [f"system.{stage}.steps={steps}", f"system.{stage}.validations=1"]
        cost = timed([*UNMT, "train", *options], cwd=folder)
        output = timed([*UNMT, "translate", "out/model", *DIRECTION], folder / "valid", folder)
        bleu = score(output.output.split("\n")[:-1], valid["cs"])["bleu"]
        print(f"unmt, {updates} updates: {cost.cpu:.0f} s, BLEU {bleu}", file=sys.stderr)
        if bleu >= GOAL:
            return cost.cpu, bleu
    return None, bleu


def train_xlm(checkout: Path, corpora: Corpora) -> tuple[float, float]:
    """The seconds that it trained for, and its best BLEU."""
    texts = {code: [line.lower() for line in read_lines(path)] for code, path in corpora.monolingual.items()}
    subwords = Subwords.learn([line for lines in texts.values() for line in lines], PIECES)
    encoded = {code: subwords.encode(lines) for code, lines in texts.items()}
    valid = read_aligned(corpora.valid)
    sources = subwords.encode(line.lower() for line in valid["de"])
    half = Hardware("cpu").resolved().precision == "bf16-mixed"
    torch.manual_seed(1)

    def model(shape: Architecture, options: str) -> Xlm:
        return Xlm(checkout, shape, encoded, len(subwords), f"{OPTIMIZER} {options}", half=half)

    language_model = model(replace(SHAPE, decoder_layers=0), "--batch_size 32 --bptt 32")
    spent, best = _repeat(language_model.mask_and_predict, PRETRAINING), 0.0
    translator = model(SHAPE, "--tokens_per_batch 1000")
    translator.start_from(language_model)
    for check in range(CHECKS):
        weight = max(0.1, 1 - 0.9 * 3 * check / CHECKS)  # as published: down to 0.1 over a third of the run
        spent += _repeat(
            lambda weight=weight: translator.denoise_and_back_translate(weight), (HOUR - PRETRAINING) / CHECKS
        )
        bleu = score(subwords.decode(translator.translate(sources, "de", "cs")), valid["cs"])["bleu"]
        print(f"XLM, {4 * translator.trainer.n_iter} updates: {spent:.0f} s, BLEU {bleu}", file=sys.stderr)
        if (best := max(best, bleu)) >= GOAL:
            break
    return spent, best


def _repeat(step: Callable[[], None], seconds: float) -> float:
    start = time.process_time()
    while (spent := time.process_time() - start) < seconds:
        step()
    return spent
