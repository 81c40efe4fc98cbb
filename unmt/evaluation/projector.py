"""Vectors as TensorBoard's embedding projector reads them. Writing them needs no TensorBoard."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unmt.data.text import write_lines
from unmt.embeddings.retrieval import Matrix, unit_rows
from unmt.evaluation.matching import centred


class Points(NamedTuple):
    vectors: Matrix
    labels: Sequence[str]  # normalised text, which holds no tab or line break
    numbers: Sequence[int]  # one more column of metadata


def export(tables: Mapping[tuple[str, str], Mapping[str, Points]], folder: Path) -> None:
    """Each table has a name, a heading for its numbers, and points by language. It is written plain and centred."""
    folder.mkdir(exist_ok=True)
    config = []
    for (name, heading), languages in tables.items():
        if not languages:
            continue
        # The language leads the label: it shows in lists of neighbours, and no spreadsheet sees a formula.
        rows = (
            f"{language}: {label}\t{language}\t{number}"
            for language, points in languages.items()
            for label, number in zip(points.labels, points.numbers, strict=True)
        )
        write_lines(folder / f"{name}.metadata.tsv", [f"text\tlanguage\t{heading}", *rows])
        for tensor, transform in ((name, unit_rows), (f"{name}_centred", centred)):
            with (folder / f"{tensor}.tsv").open("wb") as file:
                for points in languages.values():
                    np.savetxt(file, transform(points.vectors), "%.4f", "\t")
            config += [
                "embeddings {",
                f'  tensor_name: "{tensor}"',
                f'  tensor_path: "{tensor}.tsv"',
                f'  metadata_path: "{name}.metadata.tsv"',
                "}",
            ]
    write_lines(folder / "projector_config.pbtxt", config)
