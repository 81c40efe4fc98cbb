"""`unmt evaluate task=score`: score and compare model folders and output files on a test set."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from unmt.cli.config import Config, instantiate
from unmt.cli.evaluate import earlier_metrics, model_names
from unmt.cli.report import write_report
from unmt.cli.results import (
    PRINTED,
    check_inputs_spared,
    print_sample,
    translate_test_set,
    translations_name,
    write_json,
)
from unmt.cli.table import print_table, write_table
from unmt.corpora.files import read_aligned
from unmt.data.text import read_lines
from unmt.errors import UserError
from unmt.evaluation.comparison import compare, doubts
from unmt.evaluation.scores import Scores
from unmt.options import choose
from unmt.pipeline.cache import Cache
from unmt.translators.folder import load, read_index, supervision_label

log = logging.getLogger(__name__)

SHOWN = 200  # lines side by side in the report

Direction = tuple[str, str]
Text = Mapping[str, Sequence[str]]  # by language


@dataclass(frozen=True)
class _TopLevel:
    cache_dir: Path
    output_dir: Any = None


@dataclass(frozen=True)
class Output:
    lines: Sequence[str]
    facts: dict[str, str]  # for metrics.json


def run(config: Config, output: Path) -> None:
    source = instantiate(config, "data")
    systems = named([Path(name).expanduser() for name in model_names(config)])
    top = choose(_TopLevel, "", {key: config[key] for key in config if key not in ("data", "folder", "task")})
    with closing(Cache(top.cache_dir)) as cache:  # the test set may be in it
        test = source.locate(cache).test
        if not test:
            raise UserError(f"data.test must be the prefix of PREFIX.{source.src} and PREFIX.{source.tgt}")
        text = read_aligned(test)
    earlier = earlier_metrics(output, *systems.values())
    outputs = _outputs(systems, text, (source.src, source.tgt), output, [*test.values()])

    comparison, samples, warnings = {}, {}, []
    for (src, tgt), found in outputs.items():
        direction, lines = f"{src}-{tgt}", {name: each.lines for name, each in found.items()}
        result = comparison[direction] = compare(lines, text[src], text[tgt], tgt)
        for name, each in found.items():
            result["systems"][name] |= each.facts
            warnings += [
                f"{name}, {direction}: {doubt}" for doubt in doubts(each.lines, text[src], text[tgt])
            ]
        columns = ["source", "reference", *lines]
        rows = list(zip(text[src], text[tgt], *lines.values(), strict=True))
        result["side_by_side"] = _side_by_side_name(src, tgt)
        write_table(output / result["side_by_side"], columns, rows)
        samples[direction] = [
            [(label, line, place > 1) for place, (label, line) in enumerate(zip(columns, row, strict=True))]
            for row in rows[:SHOWN]
        ]
        _print_scores(direction, result["systems"])
        for row in rows[:PRINTED]:
            print_sample(list(zip(columns, row, strict=True)))
    for warning in warnings:
        log.warning(warning)

    metrics: dict[str, Any] = {"warnings": list(dict.fromkeys(earlier.get("warnings", []) + warnings))}
    if len(systems) == 1:  # as a training run has it
        own = {direction: next(iter(result["systems"].values())) for direction, result in comparison.items()}
        metrics["supervision"] = next(iter(own.values()))["supervision"]
        metrics["test"] = {
            name: {key: each[key] for key in Scores.__annotations__} for name, each in own.items()
        }
    write_json(output / "metrics.json", earlier | metrics | {"comparison": comparison})
    write_report(
        output, "comparison", names=[*systems], comparison=comparison, samples=samples, warnings=warnings
    )


def named(paths: Sequence[Path]) -> dict[str, Path]:
    """Each under as much of its path's end as tells it from the others. A run's `model/` goes by the run."""
    for number, path in enumerate(paths):
        if not path.exists():
            hint = "; several are given as 'model=[A,B]'" if "," in str(path) else ""
            raise UserError(f"{path} not found{hint}")
        if path.suffix == ".ini":
            raise UserError(f"{path} is a Moses model; score what `unmt translate` writes with it")
        if any(map(path.samefile, paths[:number])):
            raise UserError(f"model: {path} is given twice")
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    short = [path.parent if path.name == "model" and path.parent not in whole else path for path in whole]

    def endings(path: Path) -> Iterator[Path]:
        return (Path(*path.parts[-length:]) for length in count(1))

    names = []
    for path in short:
        together = zip(endings(path), *(endings(other) for other in short if other != path), strict=False)
        names.append(next(str(own) for own, *others in together if own not in others))
    return dict(zip(names, paths, strict=True))


def read_output(path: Path, sources: Sequence[str]) -> list[str]:
    """One translation for each source line. Blank lines at the end of either do not count."""
    lines = list(read_lines(path))
    found, expected = (
        max((n for n, line in enumerate(side, 1) if line), default=0) for side in (lines, sources)
    )
    if not found:
        raise UserError(f"{path} is empty")
    if found > len(sources) or len(lines) < expected:
        blank = lines[:found].count("")
        hint = f"; {blank:,} are blank, the first being line {lines.index('') + 1:,}" if blank else ""
        raise UserError(f"{path} has {found:,} lines but the test set has {expected:,}{hint}")
    return (lines + [""] * len(sources))[: len(sources)]


def _outputs(
    systems: Mapping[str, Path], text: Text, asked: Direction, output: Path, inputs: list[Path]
) -> dict[Direction, dict[str, Output]]:
    """A file has the direction that was asked for, and a model each that it can. The files are checked first."""
    files = {name: read_output(path, text[asked[0]]) for name, path in systems.items() if not path.is_dir()}
    for name, path in systems.items():
        if name not in files:
            read_index(path)
    suffixes = {name: f".{number}" if len(systems) > 1 else "" for number, name in enumerate(systems, 1)}
    directions = asked, (asked[1], asked[0])
    written = [output / _side_by_side_name(*pair) for pair in directions] + [
        output / translations_name(*pair, suffixes[name])
        for pair in directions
        for name in systems.keys() - files.keys()
    ]
    check_inputs_spared([*inputs, *map(systems.__getitem__, files)], written)

    outputs: dict[Direction, dict[str, Output]] = {pair: {} for pair in directions}
    for name, path in systems.items():
        if name in files:
            outputs[asked][name] = Output(files[name], {"supervision": "unknown", "file": str(path)})
            continue
        translator = load(path)  # one at a time, as each may fill the memory
        try:
            translator.check_direction(*asked)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        for pair, lines in translate_test_set(translator, text, output, suffixes[name]).items():
            file = output / translations_name(*pair, suffixes[name])
            facts = {"supervision": supervision_label(path), "model": str(path), "file": str(file)}
            outputs[pair][name] = Output(lines, facts)
    return {pair: found for pair, found in outputs.items() if found}


def _side_by_side_name(src: str, tgt: str) -> str:
    return f"side_by_side.{src}-{tgt}.csv"


def _print_scores(direction: str, systems: Mapping[str, Mapping[str, Any]]) -> None:
    def cell(system: Mapping[str, Any], key: str) -> str:
        p = system[f"{key}_p"]
        return f"{system[key]:.2f} ± {system[f'{key}_ci']:.2f}" + (f" (p = {p:.3f})" if p else "")

    rows = [[name, cell(s, "bleu"), cell(s, "chrf"), s["bleu_tokenized"]] for name, s in systems.items()]
    print()
    print_table([direction, "BLEU (lower-cased)", "chrF", "tokenised BLEU"], rows)
    print()
