"""What a job leaves in its output folder, and prints."""

import json
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.atomic import partial_of, replacing, sync
from unmt.console import progress
from unmt.data.text import write_lines
from unmt.errors import UserError
from unmt.evaluation.report.page import PAGE
from unmt.pipeline.disk import exclusively
from unmt.translators.base import Translator
from unmt.translators.folder import INDEX, read_index, record_supervision

PRINTED = 3  # samples per direction
DETAILS = ".report.json"  # what a job leaves for its sweep's report
REPORTS = (PAGE, "report.score.html", "report.probe.html", "report.mine.html", DETAILS)
ALWAYS_WRITTEN = ("metrics.json", "metrics.csv", "settings.json", "samples.jsonl", "hparams.yaml", *REPORTS)


def check_replaceable(model: Path) -> None:
    """A run replaces an earlier run's model, and nothing else."""
    ours = {INDEX, *read_index(model)["files"]} if (model / INDEX).is_file() else set()
    for path in [model, *model.rglob("*")]:
        if path.is_file() and path.relative_to(model).as_posix() not in ours:
            raise UserError(f"{path} is not part of a model, and would be lost; move it or change output_dir")


def check_spared(output: Path, results: Iterable[str], inputs: Collection[Path]) -> None:
    """`results` are globs of the files that the run will write, besides those that every run does."""
    replaced = [path for pattern in (*ALWAYS_WRITTEN, *results) for path in output.glob(pattern)]
    model = (output / "model").resolve()
    check_inputs_spared(inputs, replaced + [path for path in inputs if path.resolve().is_relative_to(model)])


def check_inputs_spared(inputs: Iterable[Path], replaced: Collection[Path]) -> None:
    for path in inputs:
        if _among(path, replaced):
            raise UserError(f"{path} is an input of this run, and would be replaced; change output_dir")


def remove_earlier_results(output: Path, inputs: Collection[Path]) -> None:
    """Those that the last run here listed, so that none is taken for the new model's. An input stays."""
    for name in ("metrics.json", *REPORTS):
        (output / name).unlink(missing_ok=True)
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # none, or not one of ours
        listed = json.loads((output / "settings.json").read_bytes())["files"]
        for path in list(output.iterdir()):
            if path.name in listed and path.is_file() and not _among(path, inputs):
                path.unlink()


def _among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def translations_name(src: str, tgt: str, suffix: str = "") -> str:
    return f"test.{src}-{tgt}{suffix}.txt"


def alone_in(output: Path) -> AbstractContextManager:
    """Two jobs with one output folder take turns, so that it never holds a mixture of their results."""
    return exclusively(output / ".lock", f"waiting for another job, which is writing to {output}")


def publish(model: Path, destination: Path, supervision: list[str]) -> None:
    """Copy a model folder out of the cache. The destination never holds half of one."""
    partial = partial_of(destination)
    retired = destination.with_name(f".{destination.name}.old")
    for leftover in (partial, retired):
        shutil.rmtree(leftover, ignore_errors=True)
    shutil.copytree(model, partial)
    record_supervision(partial, supervision)
    sync(partial)
    if destination.exists():
        destination.rename(retired)
    partial.rename(destination)
    shutil.rmtree(retired, ignore_errors=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(f"{json.dumps(value, indent=2, ensure_ascii=False, default=str)}\n".encode())


def translate_test_set(
    translator: Translator, text: Mapping[str, Sequence[str]], folder: Path, suffix: str = ""
) -> dict[tuple[str, str], list[str]]:
    """In every direction that the model has. The translations are kept in `folder`."""
    found = {}
    for src, tgt in permutations(text, 2):
        if (src, tgt) in translator.directions:
            lines = translator.stream(text[src], src, tgt)
            found[src, tgt] = list(progress(lines, f"test {src}-{tgt}", len(text[src])))
            write_lines(folder / translations_name(src, tgt, suffix), found[src, tgt])
    return found


def print_sample(sample: Collection[tuple[str, str]]) -> None:
    width = max(len(label) for label, _ in sample)
    print("".join(f"  {label:<{width}}  {text}\n" for label, text in sample))
