"""`unmt export`: write a model in another tool's format."""

import argparse
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from unmt.cli.translate import chosen_directions
from unmt.errors import UserError
from unmt.extras import require
from unmt.translators.folder import load, record_supervision, supervision_of


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt export", description="Write a model in another tool's format."
    )
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.add_argument(
        "--format",
        choices=FORMATS,
        required=True,
        help="ctranslate2 for a network, moses for a phrase-based model",
    )
    parser.add_argument(
        "--quantization",
        choices=["float32", "int8"],
        help="of CTranslate2's weights (default: float32); int8 is smaller and quicker",
    )
    parser.add_argument("--from", dest="src", metavar="LANGUAGE", help="only the directions from this one")
    parser.add_argument("--to", dest="tgt", metavar="LANGUAGE", help="only the directions into this one")
    options = parser.parse_args(arguments)
    with _new_folder(options.output):
        written = FORMATS[options.format](options)
    print(*written, sep="\n")


@contextmanager
def _new_folder(folder: Path) -> Iterator[None]:
    """A failure leaves it as it was: empty, or not there."""
    existed = folder.exists()
    if existed and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder")
    folder.mkdir(parents=True, exist_ok=existed)
    try:
        yield
    except BaseException:
        for path in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise


def _ctranslate2(options: argparse.Namespace) -> list[Path]:
    require("ctranslate2", "--format ctranslate2")
    model = load(options.model)
    pairs = chosen_directions(model, options.src, options.tgt)
    from unmt.translators.export import export  # here, as it imports torch

    written = export(model, options.output, pairs, options.quantization or "float32")
    record_supervision(options.output, supervision_of(options.model))
    return written


def _moses(options: argparse.Namespace) -> list[Path]:
    from unmt.smt.moses import export_model  # here, as they import Numba
    from unmt.translators.phrase_based import PhraseBasedTranslator

    if options.quantization:
        raise UserError("--quantization is for --format ctranslate2")
    model = load(options.model)
    if not isinstance(model, PhraseBasedTranslator):
        raise UserError(f"{options.model} is not a phrase-based model, which --format moses needs")
    return [
        export_model(model.models[src, tgt], options.output / f"{src}-{tgt}", model.search.table_limit)
        for src, tgt in chosen_directions(model, options.src, options.tgt)
    ]


FORMATS = {"ctranslate2": _ctranslate2, "moses": _moses}
