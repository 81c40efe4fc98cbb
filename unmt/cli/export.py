"""`unmt export`: write a model in another tool's format."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from unmt.errors import UserError
from unmt.smt.moses import export_model
from unmt.translators.folder import load
from unmt.translators.phrase_based import PhraseBasedTranslator


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="unmt export", description="Write a model in another tool's format."
    )
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("output", type=Path, help="a new folder; it gets a subfolder per direction")
    parser.add_argument("--format", choices=["moses"], required=True)
    options = parser.parse_args(arguments)

    translator = load(options.model)
    if not isinstance(translator, PhraseBasedTranslator):
        raise UserError(f"{options.model} is not a phrase-based model, which --format moses needs")
    if options.output.exists() and any(options.output.iterdir()):
        raise UserError(f"{options.output} is not empty")
    for (src, tgt), model in translator.models.items():
        print(export_model(model, options.output / f"{src}-{tgt}", translator.search.table_limit))
