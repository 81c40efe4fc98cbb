"""What a job leaves in its output folder, and prints."""

import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.console import progress
from unmt.data.corpora import Files, read_aligned
from unmt.data.text import write_lines
from unmt.errors import UserError
from unmt.evaluation.scores import Scores, score
from unmt.pipeline.disk import exclusively
from unmt.translators.base import Translator
from unmt.translators.folder import INDEX, read_index, record_supervision

SAMPLES = 3


def check_replaceable(model: Path) -> None:
    """A run replaces an earlier run's model, and nothing else."""
    ours = {INDEX, *read_index(model)["files"]} if (model / INDEX).is_file() else set()
    for path in [model, *model.rglob("*")]:
        if path.is_file() and path.relative_to(model).as_posix() not in ours:
            raise UserError(f"{path} is not part of a model, and would be lost; move it or change output_dir")


def check_spared(model: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if path.resolve().is_relative_to(model.resolve()):
            raise UserError(f"{path} is an input of this run, and would be replaced; change output_dir")


def alone_in(output: Path) -> AbstractContextManager:
    """Two jobs with one output folder take turns, so that it never holds a mixture of their results."""
    return exclusively(output / ".lock", f"waiting for another job, which is writing to {output}")


def publish(model: Path, destination: Path, supervision: list[str]) -> None:
    """Copy a model folder out of the cache. The destination never holds half of one."""
    partial = destination.with_name(f".{destination.name}.partial")
    retired = destination.with_name(f".{destination.name}.old")
    for leftover in (partial, retired):
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(model, partial)
    record_supervision(partial, supervision)
    if destination.exists():
        destination.rename(retired)
    partial.rename(destination)
    shutil.rmtree(retired, ignore_errors=True)


def write_json(path: Path, value: Any) -> None:
    """The file never holds half of it."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n", encoding="utf-8")
    partial.replace(path)


def score_test_set(translator: Translator, files: Files, folder: Path) -> dict[str, Scores]:
    """Translate in every direction that the model has, keep the output, and print scores and samples."""
    text, scores = read_aligned(files), {}
    for src, tgt in permutations(text, 2):
        if (src, tgt) in translator.directions:
            translations = list(
                progress(translator.stream(text[src], src, tgt), f"test {src}-{tgt}", len(text[src]))
            )
            write_lines(folder / f"test.{src}-{tgt}.txt", translations)
            result = scores[f"{src}-{tgt}"] = score(translations, text[tgt], tgt)
            print(f"\n{src}-{tgt}: BLEU {result['bleu']:.1f} (lower-cased), chrF {result['chrf']:.1f}")
            for row in zip(text[src][:SAMPLES], translations, text[tgt], strict=False):
                print_sample(dict(zip(("source", "translation", "reference"), row, strict=True)))
    return scores


def print_sample(sample: Mapping[str, str]) -> None:
    print("".join(f"  {label.replace('_', ' '):<12} {text}\n" for label, text in sample.items()))
