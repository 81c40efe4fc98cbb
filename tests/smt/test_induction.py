import numpy as np
import pytest
import sacrebleu

from unmt.corpora.demo import generate
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus, lower_tokens
from unmt.embeddings.cooccurrence import CooccurrenceSettings, induce
from unmt.embeddings.lexicon import Lexicon
from unmt.smt.decoder import decode
from unmt.smt.induction import induce_model, induce_table
from unmt.smt.lm import estimate


def lexicon(counts):
    """From {source: {target: joint count}}."""
    targets = sorted({target for row in counts.values() for target in row})
    candidates = Ragged.from_rows([targets.index(target) for target in row] for row in counts.values())
    scores = np.log([count for row in counts.values() for count in row.values()], dtype=np.float32)
    return Lexicon(list(counts), targets, candidates, scores)


def test_the_features_of_a_small_table():
    de, cs = WordCorpus.from_lines(["ein hund"]), WordCorpus.from_lines(["pes psa"])
    forward = {"hund": {"pes": 6, "psa": 2}, "ein": {"": 5}, "ein hund": {"pes": 4}, "fremd": {"psa": 2}}
    backward = {"pes": {"hund": 6, "ein hund": 4}, "psa": {"hund": 2, "fremd": 2}, "": {"ein": 5}}
    table = induce_table(lexicon(forward), lexicon(backward), de, cs)
    rows = {
        (" ".join(de.words[i] for i in source), " ".join(cs.words[i] for i in target)): np.exp(scores[:4])
        for source, target, scores in zip(table.sources(), table.targets, table.scores, strict=True)
    }
    assert rows == {  # "fremd" is no word of the corpus
        ("hund", "pes"): pytest.approx([0.6, 1, 0.75, 0.75]),
        ("hund", "psa"): pytest.approx([0.5, 1, 0.25, 0.25]),
        ("ein", ""): pytest.approx([1, 1, 1, 1]),
        ("ein hund", "pes"): pytest.approx([0.4, 1, 1, 0.75]),
    }


def test_the_first_model_translates_the_demo_at_the_right_length():
    text = generate(10_200, seed=2)
    corpora = WordCorpus.from_lines(text["de"][:5000]), WordCorpus.from_lines(text["cs"][5000:10_000])
    tests = [[lower_tokens(line) for line in text[language][10_000:]] for language in ("de", "cs")]
    lexicons = induce(*corpora, CooccurrenceSettings(restarts=4), seed=1)
    for i, j in ((0, 1), (1, 0)):
        model = induce_model(lexicons[i], lexicons[j], corpora[i], corpora[j], estimate(corpora[j]))
        outputs = [" ".join(tokens) for tokens in decode(model, tests[i]).best_tokens()]
        bleu = sacrebleu.corpus_bleu(outputs, [[" ".join(tokens) for tokens in tests[j]]], force=True)
        assert model.distortion_limit == 0
        assert bleu.score > 30
        assert bleu.ratio == pytest.approx(1, abs=0.1)
