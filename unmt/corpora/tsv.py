"""Tab-separated rows, with quotation marks either as a spreadsheet writes them or as plain text, as in XNLI."""

import csv
import re
from pathlib import Path

from unmt.data.text import Encoding, normalize, read_raw_lines

Row = tuple[int, list[str]]  # the number of its first line, and its cells

_BARE_QUOTE = re.compile(r'(?:^|\t)[^"\t][^\t]*"')  # in a cell that is not quoted


def read_rows(path: Path, encoding: Encoding) -> list[Row]:
    """Normalised cells, without empty rows or the empty cells that end a row."""
    lines = list(read_raw_lines(path, encoding))
    rows = []
    for number, raw in _unquoted(lines) or [(n, line.split("\t")) for n, line in enumerate(lines, 1)]:
        cells = list(map(normalize, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _unquoted(lines: list[str]) -> list[Row] | None:
    """The rows, if a CSV writer could have made the whole file."""
    reader = csv.reader((f"{line}\n" for line in lines), dialect="excel-tab", strict=True)
    rows, number = [], 1
    try:
        for cells in reader:
            if reader.line_num == number:
                if len(cells) == lines[number - 1].count("\t") + 1 and _BARE_QUOTE.search(lines[number - 1]):
                    return None
            elif any("\t" in cell and "\n" in cell for cell in cells):  # a stray quote has swallowed rows
                return None
            rows.append((number, cells))
            number = reader.line_num + 1
    except csv.Error:
        return None
    return rows
