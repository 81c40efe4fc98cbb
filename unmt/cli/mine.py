"""`unmt evaluate task=mine`: find the translation pairs between two monolingual files."""

import shutil
from collections import deque
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from unmt.cli.config import Config, instantiate
from unmt.cli.evaluate import earlier_metrics, model_name
from unmt.cli.report import Row, write_report
from unmt.cli.results import check_inputs_spared, write_json
from unmt.data.text import read_raw_lines
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.extras import require
from unmt.options import Natural, Weight
from unmt.pipeline.cache import Cache
from unmt.stages.encoding import DistinctSentences, Encoded
from unmt.stages.mining import TABLE, MinedPairs

SAMPLES = 5  # of the best pairs, and of the weakest


@dataclass(frozen=True)
class Mine:
    layer: Natural | None = None  # by default two thirds of the way up
    threshold: Weight | None = None  # the least margin; by default it is set from the scores


def run(config: Config, output: Path) -> None:
    options, data, hardware = (instantiate(config, group) for group in ("mine", "data", "trainer"))
    name, languages = model_name(config), (data.src, data.tgt)
    require("faiss", "task=mine")
    with closing(Cache(Path(config["cache_dir"]))) as cache:
        files = data.corpora(cache).monolingual
        if len(files) < 2:
            raise UserError("task=mine needs data.mono_src and data.mono_tgt")
        copies = {TABLE: output / TABLE} | {f"text.{code}": output / f"mined.{code}" for code in languages}
        given = [*files.values(), *filter(None, map(config["data"].get, ("mono_src", "mono_tgt")))]
        check_inputs_spared(map(Path, given), list(copies.values()))
        texts = {language: DistinctSentences(language, files[language]) for language in languages}
        sentences = {language: cache.build(text).facts["lines"] for language, text in texts.items()}
        encoder = EncoderSource.find(name, "model", languages)
        metrics = earlier_metrics(output, encoder.folder)
        if "mined" in metrics.get("stages", {}):
            raise UserError(
                f"{output / TABLE} has the pairs that a model learnt from; choose another output_dir"
            )
        sides = {
            code: Encoded(text, None, code, encoder, options.layer, hardware) for code, text in texts.items()
        }
        mined = cache.build(MinedPairs(sides, options.threshold))
        for source, path in copies.items():
            shutil.copyfile(mined.output / source, path)
        facts = {"model": name, "layer": cache.build(sides[data.src]).facts["layer"], "sentences": sentences}
    metrics |= {"mine": facts | mined.facts, "supervision": encoder.supervision or "none"}
    write_json(output / "metrics.json", metrics)
    print(
        f"{mined.facts['pairs']:,} pairs with a margin of {mined.facts['threshold']} or more: {output / TABLE}"
    )
    write_report(
        output,
        "mine",
        facts=metrics["mine"],
        supervision=metrics["supervision"],
        samples=_samples(output / TABLE, languages),
        stages=cache.history,
    )


def _samples(table: Path, languages: tuple[str, str]) -> dict[str, list[Row]]:
    ends = {
        "The best pairs": islice(read_raw_lines(table), SAMPLES),
        "The weakest": deque(read_raw_lines(table), SAMPLES),
    }
    labels = ("margin", *languages)
    return {
        name: [
            [(label, cell, False) for label, cell in zip(labels, line.split("\t"), strict=True)]
            for line in lines
        ]
        for name, lines in ends.items()
    }
