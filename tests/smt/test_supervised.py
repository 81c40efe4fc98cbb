import numpy as np
import pytest
import sacrebleu

from unmt.corpora.demo import generate
from unmt.data.words import WordCorpus, lower_tokens
from unmt.errors import UserError
from unmt.smt.decoder import NARROW, decode
from unmt.smt.lm import estimate
from unmt.smt.supervised import SupervisedSettings, train_supervised
from unmt.smt.tuning import tune

LINES = generate(1400, 0)
TRAIN, VALID, TEST = slice(1200), slice(1200, 1300), slice(1300, 1400)


def corpora(part):
    return WordCorpus.from_lines(LINES["de"][part]), WordCorpus.from_lines(LINES["en"][part])


def bleu(model, source, target, part=TEST):
    output = decode(model, map(lower_tokens, LINES[source][part]), NARROW).best_tokens()
    references = [" ".join(lower_tokens(line)) for line in LINES[target][part]]
    return sacrebleu.corpus_bleu([" ".join(tokens) for tokens in output], [references], force=True).score


@pytest.fixture(scope="module")
def lms():
    return tuple(map(estimate, corpora(TRAIN)))


@pytest.fixture(scope="module")
def models(lms):
    return train_supervised(corpora(TRAIN), lms, SupervisedSettings())


def test_learns_both_directions(models):
    assert bleu(models[0], "de", "en") > 60
    assert bleu(models[1], "en", "de") > 50


def test_shards_and_a_bounded_table_still_learn(models, lms):
    size = len(models[0].table) // 2
    bounded = train_supervised(corpora(TRAIN), lms, SupervisedSettings(shard=500, max_phrase_pairs=size))
    assert len(bounded[0].table) == size
    assert bleu(bounded[0], "de", "en") > 55


def test_mert_repairs_bad_weights(models):
    spoilt = models[0].with_weights(word_penalty=-4, distortion=-0.3)
    tuned = tune(spoilt, *corpora(VALID), NARROW, np.random.default_rng(0), iterations=4, nbest=30)
    assert bleu(tuned, "de", "en") > bleu(spoilt, "de", "en") + 20
    assert tuned.weight("unknown") == spoilt.weight("unknown")


def test_a_validation_set_tunes_each_direction(models, lms):
    tuned = train_supervised(corpora(TRAIN), lms, SupervisedSettings(tuning_iterations=2), 0, corpora(VALID))
    for before, after, languages in zip(models, tuned, (("de", "en"), ("en", "de")), strict=True):
        assert bleu(after, *languages, VALID) > bleu(before, *languages, VALID)


def test_blank_and_overlong_pairs_are_left_out(lms):
    a, b = WordCorpus.from_lines(["a", "", "c c c", "d"]), WordCorpus.from_lines(["w", "x", "y", ""])
    forward, _ = train_supervised((a, b), lms, SupervisedSettings(max_sentence_length=2))
    assert decode(forward, [["a"], ["c"], ["d"]]).best_tokens() == [["w"], ["c"], ["d"]]


@pytest.mark.parametrize(
    ("other", "message"), [(["x"], "2 sentences on one side and 1"), (["", ""], "no pair")]
)
def test_unusable_text_is_refused(lms, other, message):
    with pytest.raises(UserError, match=message):
        train_supervised(
            (WordCorpus.from_lines(["a", "b"]), WordCorpus.from_lines(other)), lms, SupervisedSettings()
        )
