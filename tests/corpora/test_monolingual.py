import zlib
from collections import Counter
from itertools import batched

import pytest

from unmt.corpora.monolingual import HeldOut, evenly, training_sentences
from unmt.data.text import as_block, lines_of


def test_paragraphs_are_split_and_test_sentences_left_out():
    dropped = Counter()
    kept = training_sentences(
        ["One here. A test one. Two here.", "", "word " * 99 + "end"], {"A test one."}, dropped
    )
    assert [sentence.count(" ") + 1 for sentence in kept] == [2, 2, 50, 50]
    assert dropped == {"blank lines": 1, "validation or test sentences": 1}


def test_held_out_sentences_do_not_depend_on_the_order():
    text = [f"sentence {i % 25_000}" for i in range(30_000)]
    lowest = sorted({line.encode() for line in text}, key=zlib.crc32)[:450]
    for lines, size in (text, 30_000), (text[::-1], 700):
        held_out = HeldOut()
        for block in batched(lines, size):
            held_out.see(as_block(block))
        assert held_out.choose("a") == lowest


@pytest.mark.parametrize(
    ("lines", "distinct", "expected"), [(100, 100, 10), (9000, 300, 30), (40_000, 9000, 500)]
)
def test_how_many_are_held_out(lines, distinct, expected):
    held_out = HeldOut()
    held_out.see(as_block(str(i % distinct) for i in range(lines)))
    assert len(held_out.choose("a")) == expected


@pytest.mark.parametrize(("size", "expected"), [(3, "0 4 7"), (10, "0 1 2 3 4 5 6 7 8 9"), (1, "0")])
def test_a_sample_is_spread_over_all_blocks(size, expected):
    blocks = map(as_block, batched("0123456789", 3))
    assert lines_of(b"".join(evenly(blocks, 10, size))) == expected.split()
