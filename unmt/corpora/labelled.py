"""Labelled sentences and sentence pairs from TSV files, XNLI's among them (Conneau et al. 2018)."""

import json
import logging
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from unmt.corpora.tsv import Row, read_rows
from unmt.data.text import UTF8, Encoding, read_raw_lines, write_lines
from unmt.data.words import count_words
from unmt.errors import UserError

HELD_OUT_SHARE, MAX_HELD_OUT = 0.1, 2000
COLUMNS = {  # the names that a header may give each, in order of preference
    "text": ("sentence1", "premise", "question1", "text1", "text_a", "text", "sentence"),
    "second": ("sentence2", "hypothesis", "hypo", "question2", "text2", "text_b"),
    "label": ("gold_label", "label", "class", "category"),
    "language": ("language", "lang"),
}
_HEADER = "name the columns in a first row: text (or premise and hypothesis), label, and optionally language"
_XNLI_LABELS = {"contradictory": "contradiction"}  # its training files say one, and its test files the other

log = logging.getLogger(__name__)


class Example(NamedTuple):
    texts: tuple[str, ...]  # one or two
    label: str
    language: str
    line: int


def read_examples(
    path: Path, language: str | None, dropped: Counter[str], encoding: Encoding = UTF8
) -> list[Example]:
    """`language` is that of a file with no language column. `dropped` counts the rows left out, by reason."""
    rows = read_rows(path, encoding)
    if not rows:
        raise UserError(f"{path} is empty")
    header = rows[0][1]
    named = _named_columns(rows[0], path)
    columns = named or _plain_columns(rows[0], path)
    if "language" not in columns and not language:
        raise UserError(f"{path} has no language column; give it as data.test_src or data.test_tgt")
    examples = []
    for line, cells in rows:
        if named and cells == header:  # files that were joined repeat it
            continue
        if len(cells) > len(header) or len(cells) <= max(columns.values()):
            problem = f"{len(cells)} columns, but line {rows[0][0]} has {len(header)}"
            raise UserError(f"{path}, line {line}: {problem}; is a label missing, or a tab in the text?")
        row = {role: cells[column] for role, column in columns.items()}
        for role in ("label", "language"):
            if row.get(role) == "":
                raise UserError(f"{path}, line {line}: no {role}")
        texts = tuple(row[role] for role in ("text", "second") if role in row)
        if not all(texts):
            dropped["rows without text"] += 1
        elif row["label"] == "-" and header[columns["label"]] == "gold_label":
            dropped["rows without an agreed label"] += 1
        else:
            label = _XNLI_LABELS.get(row["label"], row["label"]) if len(texts) == 2 else row["label"]
            examples.append(Example(texts, label, row.get("language") or str(language), line))
    if not examples:
        raise UserError(f"{path} has no examples")
    if not named:
        _check_order(examples, path)
    elif unused := [name for column, name in enumerate(header) if name and column not in columns.values()]:
        log.info(f"{path}: columns not used: {', '.join(unused)}")
    return examples


def _named_columns(first: Row, path: Path) -> dict[str, int]:
    """Empty if the row is no header."""
    names = [cell.casefold() for cell in first[1]]
    columns = {
        role: names.index(found[0])
        for role, known in COLUMNS.items()
        if (found := [name for name in known if name in names])
    }
    if "question" in names and "text" in columns and "second" not in columns:  # as in QNLI
        columns |= {"text": names.index("question"), "second": columns["text"]}
    if "text" in columns and "label" in columns:
        return columns
    if len(columns) > 1 or "label" in names or "text" in columns:
        raise UserError(f"{path}, line {first[0]}: a header without both text and label; {_HEADER}")
    return {}


def _plain_columns(first: Row, path: Path) -> dict[str, int]:
    if len(first[1]) not in (2, 3):
        problem = "no tab between text and label" if len(first[1]) == 1 else f"{len(first[1])} columns"
        raise UserError(f"{path}, line {first[0]}: {problem}; separate columns by tabs, and {_HEADER}")
    roles = ("text", "label") if len(first[1]) == 2 else ("text", "second", "label")
    return {role: column for column, role in enumerate(roles)}


def _check_order(examples: Sequence[Example], path: Path) -> None:
    """Without a header, a column of labels, languages or row numbers must not pass for text."""
    labels = {example.label for example in examples}
    for number, column in enumerate(zip(*(example.texts for example in examples), strict=True), 1):
        tags = len(set(column)) < len(column) / 2 or len(set(column)) < len(labels)
        ids = number < len(examples[0].texts) and len(set(column)) == len(column) > 2
        if all(text.isdecimal() for text in column) or ((tags or ids) and max(map(count_words, column)) <= 1):
            raise UserError(
                f"{path}, line {examples[0].line}: column {number} does not look like text; "
                f"put the label last, or {_HEADER}"
            )


def labels_of(training: Sequence[Example], path: Path) -> list[str]:
    """From the most frequent down."""
    counts = Counter(example.label for example in training)
    first, spellings = training[0], {_folded(label): label for label in reversed(counts)}
    if len(counts) < 2:
        raise UserError(f"{path}: every example has the label {first.label!r}")
    if counts[first.label] == 1 and first.line == 1:
        raise UserError(
            f"{path}, line 1: no other row has the label {first.label!r}; if it is a header, {_HEADER}"
        )
    if lone := next((example for example in training if counts[example.label] == 1), None):
        log.warning(
            f"{path}, line {lone.line}: no other row has the label {lone.label!r}; is there a stray tab?"
        )
    for example in training:
        if (usual := spellings[_folded(example.label)]) != example.label:
            raise UserError(f"{path}, line {example.line}: the label {example.label!r} was {usual!r} before")
    return sorted(counts, key=lambda label: (-counts[label], label))


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def check_like(examples: Iterable[Example], path: Path, labels: Sequence[str], texts: int) -> None:
    """That validation or test examples belong to the training file's task."""
    for example in examples:
        if len(example.texts) != texts:
            problem = f"{len(example.texts)} text column(s), but the training file has {texts}"
        elif example.label not in labels:
            problem = (
                f"the label {example.label!r} is not among the training file's: {', '.join(labels[:20])}"
            )
        else:
            continue
        raise UserError(f"{path}, line {example.line}: {problem}")


def hold_out(examples: Sequence[Example]) -> list[Example]:
    """A sample that depends on neither order nor seed. Pairs with one premise go together, if there are many."""
    deciding = 1 if len({example.texts[0] for example in examples}) * HELD_OUT_SHARE >= 5 else 2
    keys = ["\t".join(example.texts[:deciding]) for example in examples]
    ranked = sorted(set(keys), key=lambda key: (zlib.crc32(key.encode()), key))
    chosen = set(ranked[: max(1, int(len(ranked) * min(HELD_OUT_SHARE, MAX_HELD_OUT / len(examples))))])
    return [example for example, key in zip(examples, keys, strict=True) if key in chosen]


def save_examples(path: Path, examples: Iterable[Example]) -> None:
    write_lines(path, (json.dumps(example, ensure_ascii=False) for example in examples))


def load_examples(path: Path) -> list[Example]:
    return [Example(tuple(texts), *rest) for texts, *rest in map(json.loads, read_raw_lines(path))]
