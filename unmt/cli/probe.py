"""`unmt evaluate task=probe`: how language-neutral each layer of an encoder is."""

import logging
from base64 import b64encode
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from unmt.cli.config import Config, instantiate
from unmt.cli.evaluate import earlier_metrics, model_name
from unmt.cli.report import write_report
from unmt.cli.results import write_json
from unmt.corpora.files import aligned_rows, find_aligned
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.evaluation.report.charts import chart
from unmt.evaluation.report.glossary import Measure
from unmt.options import Count, Natural
from unmt.recipes.sources import Language

log = logging.getLogger(__name__)

MEASURES = {  # by their keys in metrics.json
    "accuracy": Measure("Cosine", "Between the sentences' mean vectors."),
    "accuracy_centred": Measure("Centred", "Once each language's own mean vector is subtracted."),
    "accuracy_centred_csls": Measure(
        "Centred, CSLS", "And with a penalty for sentences that are near to many."
    ),
}
PICTURES = {"As they are": "pca.png", "Each language centred": "pca_centred.png"}


def _as_written(code: Any) -> Any:
    """YAML reads Norwegian's `no` as false, and Hydra reads Min Nan's `nan` as a number."""
    return "no" if code is False else str(code) if isinstance(code, int | float) else code


@dataclass(frozen=True)
class Probe:
    text: Path  # the prefix of line-aligned files, one for each language
    langs: list[Annotated[Language, BeforeValidator(_as_written)]]
    lines: Count | None = None  # use only so many, from the start
    layer: Natural | None = None  # of the neighbours and exported vectors; by default the best
    words: Natural = 2000  # the most frequent of each language get vectors
    neighbours: Count = 3

    def __post_init__(self) -> None:
        if len(set(self.langs)) < max(2, len(self.langs)):
            raise UserError(f"probe.langs=[{','.join(self.langs)}] must name two or more different languages")


def run(config: Config, output: Path) -> None:
    options: Probe = instantiate(config, "probe")
    hardware, name = instantiate(config, "trainer").resolved(), model_name(config)
    files = find_aligned("probe.text", options.text, options.langs)
    lines = dict(zip(files, zip(*islice(aligned_rows(files), options.lines), strict=True), strict=True))

    from unmt.evaluation import probe  # here, as every command imports this module for its options

    text = probe.AlignedText.of(lines)
    if len(text.numbers) < 2:
        raise UserError(f"probe.text: {options.text} needs at least two lines with text in every language")
    source = EncoderSource.find(name, "model", options.langs)
    metrics = earlier_metrics(output, source.folder)
    encoder = source.load(hardware)
    if (options.layer or 0) > encoder.depth:
        raise UserError(f"probe.layer={options.layer}, but the layers of {name} are 0 to {encoder.depth}")
    log.info(
        f"{name}: layers 0 to {encoder.depth} on {len(text.numbers):,} lines "
        f"({hardware.accelerator}, {hardware.precision})"
    )
    result = probe.probe(encoder, text, output, name, options.layer, options.words, options.neighbours)
    facts = {
        "model": name,
        "lines": len(text.numbers),
        "layer": result.layer,
        "precision": hardware.precision,
    }
    write_json(
        output / "metrics.json",
        metrics | result.accuracies | {"probe": facts, "supervision": source.supervision or "none"},
    )
    print(result.table())
    print(f"Plots, and layer {result.layer}'s neighbours and vectors, are in {output}")
    _report(output, facts, result.accuracies, source.supervision or "none")


def _report(
    output: Path, facts: dict[str, Any], accuracies: dict[str, dict[str, list[float]]], supervision: str
) -> None:
    measures = [
        (
            chart(
                shown,
                {direction: list(enumerate(curve)) for direction, curve in accuracies[key].items()},
                (0, 100),
            ),
            np.mean(list(accuracies[key].values()), axis=0).tolist(),
        )
        for key, shown in MEASURES.items()
    ]
    pictures = {title: b64encode((output / name).read_bytes()).decode() for title, name in PICTURES.items()}
    write_report(output, "probe", facts=facts, measures=measures, pictures=pictures, supervision=supervision)
