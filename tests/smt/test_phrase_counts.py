import numpy as np
import pytest

from unmt.corpora.demo import generate
from unmt.data.words import WordCorpus
from unmt.smt.alignment import align
from unmt.smt.phrase_counts import PhraseCounts


@pytest.fixture(scope="module")
def text():
    lines = generate(200, 0)
    return align(*(WordCorpus.from_lines(lines[language]).sentences for language in ("de", "en")))


def by_pair(counts):
    rows = zip(*counts.phrases, counts.orientations, strict=True)
    return {(tuple(source), tuple(target)): seen.tolist() for source, target, seen in rows}


def test_shards_add_up_to_the_whole(text):
    first, second = (PhraseCounts.extract(text.part(*rows), 4) for rows in ((0, 70), (70, 200)))
    whole, added = PhraseCounts.extract(text, 4), first + second
    assert by_pair(added) == by_pair(whole) and len(added.counts) == len(whole.counts)
    for phrases, ids in zip(added.phrases, added.ids, strict=True):
        spelt = list(map(tuple, phrases))
        assert len(set(spelt)) == len(set(ids)) == len(set(zip(spelt, ids, strict=True)))


def test_the_rarest_and_then_the_longest_pairs_are_forgotten(text):
    whole = PhraseCounts.extract(text, 4)
    size = int(np.sum(whole.counts > 1)) + 50
    before, after = by_pair(whole), by_pair(whole.most_common(size))
    assert len(after) == size and all(before[pair] == seen for pair, seen in after.items())

    def rank(pair):
        return sum(before[pair][0][0]), -len(pair[0]) - len(pair[1])

    assert min(map(rank, after)) >= max(map(rank, before.keys() - after.keys()))
