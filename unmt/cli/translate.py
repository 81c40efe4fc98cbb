"""`unmt translate`: N lines in, N lines out."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from unmt.data.text import Encoding, decode_lines, read_raw_lines
from unmt.errors import UserError
from unmt.translators.base import Translator
from unmt.translators.folder import load

Translate = Callable[[Iterable[str]], Iterable[str]]

MAX_TOKENIZED = 1000  # tokens; such a line is decoded whole, and the search's memory grows with it


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt translate", description="Translate standard input or a file, line by line, into UTF-8."
    )
    parser.add_argument("model", type=Path, help="a model folder, or a moses.ini")
    parser.add_argument("--from", dest="src", metavar="LANGUAGE", help="the language of the input")
    parser.add_argument("--to", dest="tgt", metavar="LANGUAGE", help="the language of the output")
    parser.add_argument("--input", type=Path, metavar="FILE", help="plain, .gz, .bz2 or .xz")
    parser.add_argument("--encoding", default="utf-8", help="of the input, such as utf-16 or cp1252")
    parser.add_argument("--beam", type=int, help="hypotheses kept by the search; fewer are quicker")
    moses = parser.add_argument_group("for a moses.ini")
    moses.add_argument(
        "--tokenized", action="store_true", help="the input is prepared as the model's text was"
    )
    moses.add_argument("--scores", action="store_true", help="write text<TAB>model score")
    moses.add_argument("--nbest", type=int, metavar="N", help="write an n-best list in Moses' format")
    options = parser.parse_args(arguments)
    if options.beam is not None and options.beam < 1:
        raise UserError(f"--beam {options.beam}: must be at least 1")
    encoding, name = Encoding(options.encoding, "--encoding"), str(options.input or "standard input")

    translate = _moses(options) if options.model.is_file() else _model_folder(options)
    lines = (
        read_raw_lines(options.input, encoding)
        if options.input
        else decode_lines(sys.stdin.buffer, name, encoding)
    )
    if options.tokenized:
        lines = _short_lines(lines, name)
    typed = not (options.input or options.nbest) and sys.stdin.isatty()  # someone waits for each line
    for chunk in ([line] for line in lines) if typed else [lines]:
        for line in translate(chunk):
            sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def _short_lines(lines: Iterable[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line.split()) > MAX_TOKENIZED:
            raise UserError(
                f"{name}, line {number}: over {MAX_TOKENIZED:,} tokens; put one sentence on each line"
            )
        yield line


def _model_folder(options: argparse.Namespace) -> Translate:
    translator = load(options.model)
    if options.tokenized or options.scores or options.nbest is not None:
        raise UserError("--tokenized, --scores and --nbest are for a moses.ini; unmt export writes one")
    if options.beam:
        translator = translator.with_beam(options.beam)
    [(src, tgt)] = chosen_directions(translator, options.src, options.tgt, just_one=True)
    return partial(translator.stream, src=src, tgt=tgt)


def chosen_directions(
    translator: Translator, src: str | None, tgt: str | None, just_one: bool = False
) -> list[tuple[str, str]]:
    """Those that fit `--from` and `--to`, either of which may be left out."""
    fitting = [(a, b) for a, b in translator.directions if src in (a, None) and tgt in (b, None)]
    if not fitting or (just_one and len(fitting) > 1):
        known = " or ".join(f"--from {a} --to {b}" for a, b in translator.directions)
        asked = " ".join(f"{flag} {code}" for flag, code in (("--from", src), ("--to", tgt)) if code)
        raise UserError(f"{asked or 'no direction given'}: this model translates {known}")
    return fitting


def _moses(options: argparse.Namespace) -> Translate:
    from unmt.smt.moses import read_model  # here, as a neural model has no need of Numba
    from unmt.translators.moses import translate_tokenized

    if not options.tokenized:
        raise UserError(
            f"{options.model} is not a model folder; a moses.ini needs tokenised text and --tokenized"
        )
    model = read_model(options.model)
    if options.beam:
        model = replace(model, search=replace(model.search, beam=options.beam))
    return partial(translate_tokenized, model, scores=options.scores, nbest=options.nbest)
