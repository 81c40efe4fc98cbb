from unmt.data.words import WordCorpus
from unmt.embeddings.stems import find_stems

STEMS = ["hrad", "most", "strom", "plot", "vlak", "zvon", "klobouk"]


def stems_of(*extra):
    words = [stem + ending for stem in STEMS for ending in ("", "u", "em") for _ in range(4)]
    corpus = WordCorpus.from_tokens([word] for word in [*words, *extra])
    return dict(zip(corpus.words, find_stems(corpus).tolist(), strict=True))


def test_only_endings_that_recur_join_words():
    stem = stems_of("hradba", "1000", "1000u")
    assert all(stem[word] == stem[word + "u"] == stem[word + "em"] for word in STEMS)
    assert len({stem[word] for word in [*STEMS, "hradba", "1000", "1000u"]}) == len(STEMS) + 3


def test_a_rare_compound_joins_its_last_part_if_the_first_is_known_too():
    stem = stems_of("vlakomostem", "xy-plot", "qwertymost", *["hradozvon"] * 10)
    assert stem["vlakomostem"] == stem["most"]
    assert stem["xy-plot"] == stem["plot"]
    assert stem["qwertymost"] != stem["most"]
    assert stem["hradozvon"] != stem["zvon"]
