from collections import Counter

from unmt.corpora.monolingual import training_sentences
from unmt.corpora.parallel import training_pairs
from unmt.corpora.references import References

REFERENCES = References(["Storm hits the coast", "Thank you", "It rained all day. Roads were closed."])


def test_a_reference_inside_a_paragraph_is_left_out():
    paragraph = "All was calm. Storm hits the coast People fled. Thank you all. Roads were closed."
    dropped = Counter()
    assert list(training_sentences([paragraph], REFERENCES, dropped)) == ["All was calm.", "Thank you all."]
    assert dropped == {"validation or test sentences": 2}
    pairs = [("x", paragraph), ("y", "Storm hits the coastline")]
    assert list(training_pairs(pairs, REFERENCES, set(), Counter())) == pairs[1:]
