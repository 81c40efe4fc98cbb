"""Preparing the Czech novels, or else spliced captions, on two cores beside one (see `cores`)."""

from collections.abc import Iterator
from itertools import islice

from benchmarks.comparison import Row, Setup
from benchmarks.cores import Work, compare, measure, stages
from benchmarks.phrase_inputs import TGT, novel, spliced_captions
from unmt.data.text import read_lines, write_lines
from unmt.pipeline.cache import Cache
from unmt.stages.phrase_based import NgramModel, NgramSettings
from unmt.stages.pieces import JointVocabulary, Pieces
from unmt.stages.text import Monolingual, Words

LINES = 200_000
PIECES = 8000
TEXT = "preparation.txt"


def works(setup: Setup, cache: Cache) -> Iterator[Work]:
    text = Monolingual(TGT, (setup.folder / TEXT,), ())
    words, subwords = Words(text), JointVocabulary({TGT: text}, PIECES)
    named = {
        f"Reading and cleaning up to {LINES:,} lines": text,
        "Their word tokens": words,
        "Learning their subwords": subwords,
        "Their subword ids": Pieces(subwords, text, TGT),
        "Their language model": NgramModel(words, NgramSettings((0, 0, 1))),
    }
    return stages(cache, named)


def run(setup: Setup) -> Iterator[Row]:
    lines = read_lines(novel(setup.novels, TGT)) if setup.novels else spliced_captions(setup, TGT)
    write_lines(setup.folder / TEXT, islice(lines, LINES))
    return compare(setup, __name__)


if __name__ == "__main__":
    measure(works)
