"""`unmt translate`: N lines in, N lines out."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from unmt.data.text import decode_lines
from unmt.errors import UserError
from unmt.translators.base import Translator
from unmt.translators.folder import load


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt translate", description="Translate standard input, line by line."
    )
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("--from", dest="src", metavar="LANGUAGE", help="the language of the input")
    parser.add_argument("--to", dest="tgt", metavar="LANGUAGE", help="the language of the output")
    parser.add_argument("--beam", type=int, help="hypotheses kept by the search; 1 is greedy and quickest")
    options = parser.parse_args(arguments)
    if options.beam is not None and options.beam < 1:
        raise UserError(f"--beam {options.beam}: must be at least 1")

    lines = decode_lines(sys.stdin.buffer, "standard input")
    translator = load(options.model)
    if options.beam:
        translator = translator.with_beam(options.beam)
    src, tgt = _direction(translator, options.src, options.tgt)
    if sys.stdin.isatty():  # someone is typing, and waits for each line
        _write(translator.translate(line, src, tgt) for line in lines)
    else:
        _write(translator.stream(lines, src, tgt))


def _direction(translator: Translator, src: str | None, tgt: str | None) -> tuple[str, str]:
    """Either language may be left out where only one direction fits."""
    fitting = [(a, b) for a, b in translator.directions if src in (a, None) and tgt in (b, None)]
    if len(fitting) == 1:
        return fitting[0]
    known = " or ".join(f"--from {a} --to {b}" for a, b in translator.directions)
    asked = " ".join(f"{flag} {language}" for flag, language in (("--from", src), ("--to", tgt)) if language)
    raise UserError(f"{asked or 'no direction given'}: this model translates {known}")


def _write(lines: Iterable[str]) -> None:
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()
