"""Decoding with a Moses model as Moses does: tokenised lines in, tokenised lines out.

This is no `Translator`, as a moses.ini says nothing of how its text was tokenised, cased or escaped.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from unmt.errors import UserError
from unmt.smt.decoder import decode
from unmt.smt.moses import MosesModel, nbest_entries
from unmt.smt.moses.escaping import split_tokens

CHUNK_HYPOTHESES = 100_000  # held at once while streaming
CHUNK_LINES = 2_000


def translate_tokenized(
    moses: MosesModel, lines: Iterable[str], scores: bool = False, nbest: int | None = None
) -> Iterator[str]:
    """One line for each line, as `text` or `text<TAB>score`; with `nbest`, the lines of an n-best list."""
    if nbest is not None and nbest < 1:
        raise UserError(f"nbest is {nbest}; use 1 or more")
    lines, done = iter(lines), 0
    while chunk := list(islice(lines, min(CHUNK_LINES, 1 + CHUNK_HYPOTHESES // (nbest or 1)))):
        translations = decode(moses.model, map(split_tokens, chunk), moses.search, nbest or 1)
        if nbest:
            yield from map(str, nbest_entries(translations, moses.model, moses.names, done))
        else:
            for tokens, score in zip(translations.best_tokens(), translations.scores, strict=True):
                yield " ".join(tokens) + (f"\t{score:.4f}" if scores else "")
        done += len(chunk)
