"""`unmt classify`: N lines in, N labels out."""

import argparse
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from unmt.data.text import Encoding, decode_lines, normalize
from unmt.errors import UserError

CHUNK = 2000  # lines held at once


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt classify",
        description="Label standard input, line by line. The two texts of a pair have a tab between them.",
    )
    parser.add_argument("model", type=Path, help="the model folder of a system=xlm_classifier run")
    parser.add_argument("--language", default="", help="of the input; a hub model needs none")
    parser.add_argument("--scores", action="store_true", help="write label<TAB>probability")
    parser.add_argument("--encoding", default="utf-8", help="of the input, such as utf-16 or cp1252")
    options = parser.parse_args(arguments)
    encoding = Encoding(options.encoding, "--encoding")

    from unmt.translators.classifier import Classifier  # here, so that --help need not wait for torch

    classifier = Classifier.load(options.model)
    classifier.number_of(options.language)  # a wrong language is refused before any input is read
    lines = enumerate(decode_lines(sys.stdin.buffer, "standard input", encoding), 1)
    size = 1 if sys.stdin.isatty() else CHUNK  # someone waits for each line
    while chunk := dict(islice(lines, size)):
        examples = {n: _texts(line, n, classifier.texts) for n, line in chunk.items() if normalize(line)}
        output = dict.fromkeys(chunk, "")
        for number, row in zip(
            examples, classifier.probabilities(examples.values(), options.language), strict=True
        ):
            output[number] = classifier.labels[row.argmax()] + (
                f"\t{row.max():.4f}" if options.scores else ""
            )
        sys.stdout.buffer.write("".join(f"{line}\n" for line in output.values()).encode())
        sys.stdout.buffer.flush()


def _texts(line: str, number: int, count: int) -> list[str]:
    texts = line.strip().split("\t") if count == 2 else [line]
    if len(texts) != count:
        raise UserError(f"standard input, line {number}: this model labels two texts with a tab between them")
    return texts
