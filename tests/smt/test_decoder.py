from dataclasses import replace

import numba
import numpy as np
import pytest

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.decoder import NARROW, Search, decode
from unmt.smt.lm import estimate
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.phrase_table import PhraseTable

EXHAUSTIVE = Search(beam=3000, table_limit=0, margin=np.inf, optimism=np.inf)


def random_model(seed, distortion_limit=3, lexicalised=True):
    """Phrases of a to d, some with empty targets. The target word `new` is unknown to the language model."""
    rng = np.random.default_rng(seed)
    lm = estimate(WordCorpus.from_tokens(rng.choice(list("wxyz"), 5).tolist() for _ in range(30)), 3, ())
    sources = [[0], [0], [1], [1], [2]] + [rng.integers(4, size=rng.integers(2, 4)) for _ in range(12)]
    targets = [rng.integers(5, size=rng.integers(3)) for _ in sources]
    reordering = np.log(rng.choice([0.2, 0.6], (len(sources), 6))) if lexicalised else None
    scores = np.log(rng.uniform(size=(len(sources), 2)))
    table = PhraseTable.build(Ragged.from_rows(sources), Ragged.from_rows(targets), scores, reordering)
    weights = weight_vector(table, distortion=0.1, unknown=0.02)
    weights += rng.normal(0, 0.3, len(weights)) * (weights != 0.02)  # some turn negative, as after tuning
    return PhraseModel(list("abcd"), [*"zyxw", "new"], table, lm, weights, distortion_limit)


def random_sentences(seed, count, longest):
    rng = np.random.default_rng(seed)
    return [rng.choice([*"aabbcdx?"], rng.integers(longest + 1)).tolist() for _ in range(count)]


def derivations(model, sentence):
    """Every legal sequence of (start, stop, row, words), with a row of None for a word passed through."""
    table, limit, options = model.table, model.distortion_limit, []
    for row, (source, target) in enumerate(zip(table.sources(), table.targets, strict=True)):
        for start in range(len(sentence)):
            if sentence[start : start + len(source)] == [model.source_words[i] for i in source]:
                options.append((start, start + len(source), row, [model.target_words[i] for i in target]))
    for i, word in enumerate(sentence):
        if not any(option[:2] == (i, i + 1) for option in options):
            options.append((i, i + 1, None, [word]))

    def extend(path, left):
        if not left:
            yield path
        for option in options:
            start, stop = option[:2]
            near = abs(start - (path[-1][1] if path else 0)) <= limit
            if near and left >= set(range(start, stop)) and (start == min(left) or stop - min(left) <= limit):
                yield from extend([*path, option], left - set(range(start, stop)))

    return extend([], set(range(len(sentence))))


def words_and_features(model, path):
    words = [word for *_, phrase in path for word in phrase]
    table, reordering, jumps, unknown = np.zeros(2), np.zeros(6), 0, 0
    last_start, last_stop, last_row = None, 0, None
    for start, stop, row, _ in path:
        side = 0 if start == last_stop else 1 if stop == last_start else 2
        jumps += abs(start - last_stop)
        if row is None:
            unknown += 1
        else:
            table += model.table.scores[row]
        for owner, column in (row, side), (last_row, 3 + side):
            if owner is not None and model.table.reordering is not None:
                reordering[column] += model.table.reordering[owner, column]
        last_start, last_stop, last_row = start, stop, row
    reordering = [] if model.table.reordering is None else reordering
    lm = model.lm.score([words])[0]
    return words, np.array([*table, lm, -len(words), len(path), -jumps, *reordering, -100 * unknown])


@pytest.mark.parametrize("lexicalised", [False, True])
@pytest.mark.parametrize("distortion_limit", [0, 1, 2, 3, 60])
@pytest.mark.parametrize("seed", range(3))
def test_an_unpruned_search_equals_brute_force(seed, distortion_limit, lexicalised):
    model = random_model(seed, distortion_limit, lexicalised)
    sentences = random_sentences(seed + distortion_limit, 8, 5)
    best, lists = decode(model, sentences, EXHAUSTIVE), decode(model, sentences, EXHAUSTIVE, nbest=8)
    for i, sentence in enumerate(sentences):
        strings = {}
        for path in derivations(model, sentence):
            words, features = words_and_features(model, path)
            strings[tuple(words)] = max(features @ model.weights, strings.get(tuple(words), -np.inf))
        expected = sorted(strings.values(), reverse=True)[:8]
        assert best.scores[i] == pytest.approx(expected[0])
        assert strings[tuple(best.text(i))] == pytest.approx(expected[0])
        assert lists.scores[lists.hypotheses(i)] == pytest.approx(expected)
        assert [strings[tuple(lists.text(h))] for h in lists.hypotheses(i)] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_features_and_spans_are_those_of_a_legal_derivation(seed):
    model, sentences = random_model(seed), random_sentences(seed, 6, 5)
    lists = decode(model, sentences, nbest=4)
    for i, sentence in enumerate(sentences):
        paths = list(derivations(model, sentence))
        for h in lists.hypotheses(i):
            spans = lists.spans(h).tolist()
            candidates = [
                words_and_features(model, p) for p in paths if [[a, b, len(w)] for a, b, _, w in p] == spans
            ]
            assert any(w == lists.text(h) and np.allclose(f, lists.features[h]) for w, f in candidates)


@pytest.mark.parametrize("search", [Search(), NARROW, Search(beam=1, table_limit=1, margin=0, optimism=0)])
@pytest.mark.parametrize("distortion_limit", [0, 6, 60])
def test_pruned_lists_are_distinct_sorted_and_score_features_times_weights(search, distortion_limit):
    model, sentences = random_model(1, distortion_limit), [*random_sentences(1, 20, 15), list("abxcd" * 30)]
    lists = decode(model, sentences, search, nbest=30)
    assert lists.features @ model.weights == pytest.approx(lists.scores)
    assert lists.scores[lists.offsets[:-1]] == pytest.approx(decode(model, sentences, search).scores)
    for i, sentence in enumerate(sentences):
        hypotheses = lists.hypotheses(i)
        assert len({tuple(lists.text(h)) for h in hypotheses}) == len(hypotheses) > 0
        assert (np.diff(lists.scores[hypotheses]) <= 0).all()
        for h in hypotheses:
            covered = [word for start, stop, _ in lists.spans(h) for word in range(start, stop)]
            assert (sorted(covered) if distortion_limit else covered) == list(range(len(sentence)))


@pytest.mark.parametrize("nbest", [1, 5])
def test_results_depend_on_neither_batch_nor_threads_nor_the_scale_of_the_weights(monkeypatch, nbest):
    model, sentences = random_model(2), [[], *random_sentences(2, 30, 12), []]

    def texts(model, sentences):
        lists = decode(model, sentences, NARROW, nbest)
        return [[lists.text(h) for h in lists.hypotheses(i)] for i in range(len(lists))]

    expected = [texts(model, [sentence])[0] for sentence in sentences]
    assert texts(replace(model, weights=model.weights / 64), sentences) == expected
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    assert texts(model, sentences) == expected


def test_the_table_limit_keeps_the_options_that_score_best_alone():
    lm = estimate(WordCorpus.from_tokens([["x", "y", "z"]]), 2, ())
    table = PhraseTable.build(
        Ragged.from_rows([[0]] * 3), Ragged.from_rows([[0], [1], [2]]), [[-90], [-1], [-40]]
    )
    model = PhraseModel(["a"], ["x", "y", "z"], table, lm, weight_vector(table))
    lists = decode(model, [["a"]], replace(EXHAUSTIVE, table_limit=2), nbest=5)
    assert [lists.text(h) for h in lists.hypotheses(0)] == [["y"], ["z"]]


@pytest.mark.parametrize("sentences", [[], [[]], [["<s>", "|||", "</s>"], []]])
def test_an_empty_table_copies_its_input(sentences):
    table = PhraseTable.build(Ragged.from_rows([]), Ragged.from_rows([]), np.zeros((0, 1)), np.zeros((0, 6)))
    model = PhraseModel([], [], table, random_model(0).lm, weight_vector(table))
    assert decode(model, sentences).best_tokens() == sentences
    assert decode(model, sentences, nbest=3, keep_literals=True).best_tokens() == sentences


def test_a_saved_model_decodes_alike(tmp_path):
    model, sentences = random_model(3).with_weights(table=[0.1, 0.7], lm=0.9), random_sentences(3, 10, 8)
    model.save(tmp_path)
    loaded = PhraseModel.load(tmp_path)
    assert (loaded.named_weights["table"], loaded.weight("lm")) == ([0.1, 0.7], 0.9)
    assert decode(loaded, sentences).scores.tolist() == decode(model, sentences).scores.tolist()


def test_bad_settings_are_named():
    with pytest.raises(UserError, match="beam"):
        Search(beam=0)
    with pytest.raises(UserError, match="nbest"):
        decode(random_model(0), [], nbest=0)
    with pytest.raises(UserError, match="distortion limit"):
        random_model(0, distortion_limit=61)
