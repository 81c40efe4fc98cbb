import pytest

from unmt.corpora.demo import generate
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.real_pairs import LONGEST, aligned_words, number_pairs


def test_a_words_commonest_link_is_its_translation():
    text = generate(400, 0)
    sides = text["de"], text["en"]
    corpora = [WordCorpus.from_lines(side) for side in sides]
    seeds = aligned_words(number_pairs(sides, corpora), corpora)
    best = dict(pair for _, pair in sorted(zip(seeds.counts, seeds.pairs, strict=True)))
    assert [best[word] for word in ("hund", "mann")] == ["dog", "man"]


def test_blank_and_overlong_pairs_are_left_out_and_unknown_words_share_an_id():
    corpora = [WordCorpus.from_lines(["a b"])] * 2
    a, b = number_pairs((["b z", "", "a " * (LONGEST + 1)], ["a", "a", "a"]), corpora)
    assert (a.values.tolist(), b.values.tolist()) == ([1, 2], [0])
    with pytest.raises(UserError, match="no sentence pair"):
        number_pairs(([""], ["a"]), corpora)
