"""Preparing both languages' novels, or else spliced captions, on two cores beside one (see `cores`)."""

from collections.abc import Iterator
from itertools import islice

from benchmarks.comparison import Row, Setup
from benchmarks.cores import Work, compare, measure, stages
from benchmarks.phrase_inputs import SRC, TGT, novel, spliced_captions
from unmt.data.text import read_lines, write_lines
from unmt.pipeline.cache import Cache
from unmt.stages.phrase_based import NgramModel, NgramSettings
from unmt.stages.pieces import JointVocabulary, Pieces
from unmt.stages.text import Monolingual, Words

LINES = 1_000_000  # of each language, at most
PIECES = 8000


def works(setup: Setup, cache: Cache) -> Iterator[Work]:
    texts = {code: Monolingual(code, (setup.folder / f"preparation.{code}",), ()) for code in (SRC, TGT)}
    words, subwords = list(map(Words, texts.values())), JointVocabulary(texts, PIECES)
    named = {
        "Reading and cleaning two texts": list(texts.values()),
        "Their word tokens": words,
        "Learning their subwords": [subwords],
        "Their subword ids": [Pieces(subwords, text, code) for code, text in texts.items()],
        "Their language models": [NgramModel(corpus, NgramSettings((0, 0, 1))) for corpus in words],
    }
    return stages(cache, named)


def run(setup: Setup) -> Iterator[Row]:
    for code in SRC, TGT:
        lines = read_lines(novel(setup.novels, code)) if setup.novels else spliced_captions(setup, code)
        write_lines(setup.folder / f"preparation.{code}", islice(lines, LINES))
    return compare(setup, __name__, "All of that preparation")


if __name__ == "__main__":
    measure(works)
