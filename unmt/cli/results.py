"""What a job leaves in its output folder, and prints."""

import json
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.console import progress
from unmt.data.atomic import partial_of, replacing, sync
from unmt.data.corpora import Files, read_aligned
from unmt.data.text import write_lines
from unmt.errors import UserError
from unmt.evaluation.scores import Scores, score
from unmt.pipeline.disk import exclusively
from unmt.translators.base import Translator
from unmt.translators.folder import INDEX, read_index, record_supervision

SAMPLES = 3
ALWAYS_WRITTEN = ("metrics.json", "metrics.csv", "settings.json", "samples.jsonl", "hparams.yaml")


def check_replaceable(model: Path) -> None:
    """A run replaces an earlier run's model, and nothing else."""
    ours = {INDEX, *read_index(model)["files"]} if (model / INDEX).is_file() else set()
    for path in [model, *model.rglob("*")]:
        if path.is_file() and path.relative_to(model).as_posix() not in ours:
            raise UserError(f"{path} is not part of a model, and would be lost; move it or change output_dir")


def check_spared(output: Path, results: Iterable[str], inputs: Iterable[Path]) -> None:
    """`results` are globs of the files that the run will write, besides those that every run does."""
    replaced = [path for pattern in (*ALWAYS_WRITTEN, *results) for path in output.glob(pattern)]
    for path in inputs:
        if path.resolve().is_relative_to((output / "model").resolve()) or _among(path, replaced):
            raise UserError(f"{path} is an input of this run, and would be replaced; change output_dir")


def remove_earlier_results(output: Path, inputs: Collection[Path]) -> None:
    """Those that the last run here listed, so that none is taken for the new model's. An input stays."""
    (output / "metrics.json").unlink(missing_ok=True)
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):  # none, or not one of ours
        listed = json.loads((output / "settings.json").read_bytes())["files"]
        for path in list(output.iterdir()):
            if path.name in listed and path.is_file() and not _among(path, inputs):
                path.unlink()


def _among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def translations_name(src: str, tgt: str) -> str:
    return f"test.{src}-{tgt}.txt"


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


def score_test_set(translator: Translator, files: Files, folder: Path) -> dict[str, Scores]:
    """Translate in every direction that the model has, keep the output, and print scores and samples."""
    text, scores = read_aligned(files), {}
    for src, tgt in permutations(text, 2):
        if (src, tgt) in translator.directions:
            translations = list(
                progress(translator.stream(text[src], src, tgt), f"test {src}-{tgt}", len(text[src]))
            )
            write_lines(folder / translations_name(src, tgt), translations)
            result = scores[f"{src}-{tgt}"] = score(translations, text[tgt], tgt)
            print(f"\n{src}-{tgt}: BLEU {result['bleu']:.1f} (lower-cased), chrF {result['chrf']:.1f}")
            for row in zip(text[src][:SAMPLES], translations, text[tgt], strict=False):
                print_sample(dict(zip(("source", "translation", "reference"), row, strict=True)))
    return scores


def print_sample(sample: Mapping[str, str]) -> None:
    print("".join(f"  {label.replace('_', ' '):<12} {text}\n" for label, text in sample.items()))
