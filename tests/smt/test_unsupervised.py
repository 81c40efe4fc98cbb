from dataclasses import replace

import numba
import numpy as np
import pytest
import sacrebleu

from unmt.corpora.demo import generate
from unmt.data.words import WordCorpus, lower_tokens
from unmt.embeddings.cooccurrence import CooccurrenceSettings, induce
from unmt.embeddings.phrases import length_ratio
from unmt.errors import UserError
from unmt.smt.back_translation import back_translate
from unmt.smt.decoder import NARROW, decode
from unmt.smt.induction import induce_model
from unmt.smt.lm import estimate
from unmt.smt.unsupervised import RefinementSettings, refine

LANGUAGES = "de", "en"
LINES = generate(6300, 0)
CORPORA = WordCorpus.from_lines(LINES["de"][:3000]), WordCorpus.from_lines(LINES["en"][3000:6000])
SMALL = RefinementSettings(sentences=1200, tuning_sentences=100)


def bleu(models, side):
    sources, references = (
        [lower_tokens(line) for line in LINES[LANGUAGES[i]][6000:]] for i in (side, 1 - side)
    )
    output = decode(models[side], sources, NARROW).best_tokens()
    return sacrebleu.corpus_bleu([*map(" ".join, output)], [[*map(" ".join, references)]], force=True).score


@pytest.fixture(scope="module")
def induced():
    lexicons = induce(*CORPORA, CooccurrenceSettings(restarts=2), 0)
    return tuple(
        induce_model(lexicons[i], lexicons[1 - i], CORPORA[i], CORPORA[1 - i], estimate(CORPORA[1 - i]))
        for i in (0, 1)
    )


@pytest.fixture(scope="module")
def refined(induced):
    models = induced
    for number in 1, 2, 3:
        models = refine(models, induced, CORPORA, RefinementSettings(), number, 0)
    return models


@pytest.mark.parametrize("side", [0, 1])
def test_rounds_learn_the_demo_corpus(induced, refined, side):
    assert bleu(refined, side) > max(45, bleu(induced, side) + 5)


@pytest.mark.parametrize("side", [0, 1])
def test_output_has_the_target_corpus_length(refined, side):
    source, target = CORPORA[side], CORPORA[1 - side]
    ratio = len(decode(refined[side], source, NARROW).tokens.values) / len(source.sentences.values)
    assert ratio == pytest.approx(length_ratio(source, target), rel=0.04)


def test_translation_probabilities_of_a_phrase_hold_most_of_the_mass_and_no_more(refined):
    table = refined[0].table
    owners = np.repeat(np.arange(len(table.first_rows) - 1), np.diff(table.first_rows))
    totals = np.bincount(owners, np.exp(table.scores[:, 2]))[table.match(CORPORA[0].sentences)[:, 0]]
    assert 0.9 < np.median(totals) <= totals.max() < 1.001


def test_a_round_depends_on_its_seed_and_number_but_not_on_the_threads(induced, monkeypatch):
    def run(threads, number, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        model = refine(induced, induced, CORPORA, replace(SMALL, tuning_iterations=1), number, seed)[1]
        return model.table.scores.tobytes(), model.table.reordering.tobytes(), model.weights.tobytes()

    first = run(1, 1, 0)
    assert first == run(3, 1, 0)
    assert first not in (run(1, 2, 0), run(1, 1, 1))


def test_words_outside_the_sample_keep_their_induced_translations(induced):
    model = refine(induced, induced, CORPORA, replace(SMALL, sentences=5), 1, 0)[0]
    words = [[word] for word in CORPORA[0].words]
    before, after = (decode(m, words, nbest=5) for m in (induced[0], model))
    kept = [text in map(after.text, after.hypotheses(i)) for i, text in enumerate(before.best_tokens())]
    assert np.mean(kept) > 0.9


def test_mert_on_synthetic_pairs_moves_the_weights_and_keeps_the_quality(induced, refined):
    plain, tuned = (
        refine(refined, induced, CORPORA, replace(SMALL, tuning_iterations=n), 4, 0) for n in (0, 2)
    )
    assert tuned[0].named_weights["table"] != pytest.approx(plain[0].named_weights["table"], abs=0.01)
    assert tuned[0].lm is induced[0].lm
    assert bleu(tuned, 0) > bleu(plain, 0) - 5


def test_passed_through_words_get_one_id_after_the_vocabulary(induced):
    a, b = (WordCorpus.from_tokens([[word, "qqq", "zzz"]]) for word in ("hund", "dog"))
    synthetic = back_translate(induced, a, b)
    assert synthetic.real_a == 1
    assert synthetic.b[0][-2:].tolist() == [len(CORPORA[1].words)] * 2


def test_a_corpus_of_overlong_lines_is_refused(induced):
    with pytest.raises(UserError, match="max_sentence_length=1 "):
        refine(induced, induced, CORPORA, RefinementSettings(max_sentence_length=1), 1, 0)
