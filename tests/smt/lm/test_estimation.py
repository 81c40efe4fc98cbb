import math
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.lm import LanguageModel, automaton, estimate, query, read_arpa, write_arpa
from unmt.smt.lm.kneser_ney import FALLBACK_DISCOUNTS, find_discounts

sentence = st.lists(st.sampled_from(["a", "b", "č", "<s>", "</s>", "<unk>", "\\<s>", "|||"]), max_size=7)
texts = st.lists(sentence, min_size=1, max_size=12)
orders = st.integers(1, 5)
prunings = st.lists(st.integers(0, 2), max_size=4).map(sorted)
examples = settings(derandomize=True, deadline=None, max_examples=60)


def zipf_text(count, seed):
    rng = np.random.default_rng(seed)
    return [[f"w{i % 300}" for i in rng.zipf(1.4, rng.integers(1, 12))] for _ in range(count)]


def textbook_score(text, order, thresholds, tokens):
    """The recursive definition, on tuples. The markers are 0 (start) and 1 (end)."""
    rows = [(0, *row, 1) for row in text]
    seen = Counter(
        row[i : i + n] for row in rows for n in range(1, order + 1) for i in range(len(row) - n + 1)
    )
    del seen[0,]
    preceding = Counter(gram[1:] for gram in seen)
    adjusted = {gram: preceding[gram] or count for gram, count in seen.items()}
    kept = {gram for gram, count in seen.items() if count > thresholds[len(gram) - 1] or gram == (1,)}

    def probability(context, word):
        uniform = 1 / (1 + sum(len(gram) == 1 for gram in kept))
        lower = probability(context[1:], word) if context else uniform
        discounts = find_discounts(np.array([a for g, a in adjusted.items() if len(g) == len(context) + 1]))
        followers = {gram: a for gram, a in adjusted.items() if gram[:-1] == context}
        total = sum(followers.values()) or 1
        own = {gram[-1]: (a - discounts[min(a, 3)]) / total for gram, a in followers.items() if gram in kept}
        return own.get(word, 0) + (1 - sum(own.values())) * lower

    row = (0, *tokens, 1)
    return sum(math.log(probability(row[max(0, i - order + 1) : i], row[i])) for i in range(1, len(row)))


@examples
@given(texts, orders, prunings)
def test_probabilities_sum_to_one_in_every_state(text, order, prune):
    lm = estimate(WordCorpus.from_tokens(text), order, prune)
    predicted = [*range(len(lm.words)), lm.unknown, lm.automaton.end]
    for state in range(len(lm.automaton.backoffs)):
        total = sum(math.exp(query(lm.automaton, state, word)[0]) for word in predicted)
        assert total == pytest.approx(1, abs=1e-5)


@examples
@given(texts, orders, prunings, sentence)
def test_scores_follow_the_definition(text, order, prune, tokens):
    lm = estimate(WordCorpus.from_tokens(text), order, prune)
    thresholds = prune + (prune[-1:] or [0]) * order
    for row in (tokens, text[0]):
        assert lm.score([row])[0] == pytest.approx(textbook_score(text, order, thresholds, row), abs=1e-4)


@examples
@given(text=texts, order=orders, prune=prunings, name=st.sampled_from(["lm.arpa", "lm.arpa.gz"]))
def test_arpa_round_trip(tmp_path_factory, text, order, prune, name):
    lm, path = estimate(WordCorpus.from_tokens(text), order, prune), tmp_path_factory.mktemp("lm") / name
    write_arpa(lm, path)
    again, probes = read_arpa(path), text + [row[::-1] for row in text]
    assert (again.words, again.order) == (lm.words, lm.order)
    np.testing.assert_array_equal(again.automaton.slots["key"], lm.automaton.slots["key"])
    np.testing.assert_allclose(again.score(probes), lm.score(probes), atol=1e-4)


def test_discounts_follow_chen_and_goodman_or_fall_back():
    np.testing.assert_allclose(find_discounts(np.repeat([1, 2, 3, 4], [8, 4, 2, 1])), [0, 0.5, 1.25, 2])
    for histogram in ([8, 0, 2, 1], [8, 1, 50, 1]):
        assert tuple(find_discounts(np.repeat([1, 2, 3, 4], histogram))[1:]) == FALLBACK_DISCOUNTS


def test_words_the_corpus_lists_but_lacks_are_unknown():
    lm = estimate(WordCorpus(["unused", "a", "b"], Ragged.from_rows([[1, 2], [2]])))
    assert lm.words == ["a", "b"]
    assert lm.score([["unused", "b"]]) == estimate(WordCorpus.from_lines(["a b", "b"])).score([["new", "b"]])


def test_building_in_chunks_changes_nothing(monkeypatch):
    corpus = WordCorpus.from_tokens(zipf_text(200, 0))
    whole = estimate(corpus, 4, ())
    monkeypatch.setattr(automaton, "CHUNK", 37)
    monkeypatch.setattr("unmt.smt.lm.counting.PART", 23)
    monkeypatch.setattr("unmt.smt.lm.kneser_ney.PART", 23)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)
    for part, expected in zip(estimate(corpus, 4, ()).automaton, whole.automaton, strict=True):
        np.testing.assert_array_equal(part, expected)


def test_saved_model_scores_alike(tmp_path):
    lm, probes = estimate(WordCorpus.from_tokens(zipf_text(200, 0))), zipf_text(20, 1)
    lm.save(tmp_path / "lm")
    np.testing.assert_array_equal(LanguageModel.load(tmp_path / "lm").score(probes), lm.score(probes))


@pytest.mark.parametrize("prune", [(), (0, 0, 1)])
def test_scores_and_states_match_kenlm(tmp_path, prune):
    kenlm = pytest.importorskip("kenlm")
    lm = estimate(WordCorpus.from_tokens(zipf_text(400, 0)), 4, prune)
    write_arpa(lm, tmp_path / "lm.arpa")
    peer, states = kenlm.Model(str(tmp_path / "lm.arpa")), set()
    for tokens in zipf_text(200, 1):
        ours, theirs = lm.automaton.start, kenlm.State()
        peer.BeginSentenceWrite(theirs)
        for token, word in zip(tokens, lm.ids(tokens).tolist(), strict=True):
            weight, ours = query(lm.automaton, ours, word)
            expected = peer.BaseScore(theirs, token, theirs := kenlm.State())
            assert weight / math.log(10) == pytest.approx(expected, abs=1e-5)
            states.add((ours, theirs))
    assert len(states) == len(dict(states)) == len({theirs for _, theirs in states})


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["a"], {"order": 0}, "order"),
        (["a"], {"prune": (1, 0)}, "prune"),
        (["a"], {"lmplz": "no-such-lmplz"}, "no-such-lmplz"),
        ([], {}, "at least one sentence"),
    ],
)
def test_bad_settings_are_named(lines, options, message):
    with pytest.raises(UserError, match=message):
        estimate(WordCorpus.from_lines(lines), **options)


def stand_in(folder, body):
    program = folder / "lmplz"
    program.write_text(f"#!{sys.executable}\nimport shutil, sys\n{body}\n")
    program.chmod(0o755)
    return program


def test_lmplz_gets_the_text_and_settings_and_its_model_is_read(tmp_path, monkeypatch):
    text = [["a", "<s>", "b"], ["b"]]
    expected = estimate(WordCorpus.from_tokens(text), 3, (0, 1))
    write_arpa(expected, tmp_path / "given.arpa")
    stand_in(
        tmp_path,
        "value = lambda option: sys.argv[sys.argv.index(option) + 1]\n"
        "shutil.copy(value('--text'), 'text')\n"
        "shutil.copy('given.arpa', value('--arpa'))\n"
        "print(*sys.argv, file=open('arguments', 'w'), flush=True)",
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    lm = estimate(WordCorpus.from_tokens(text), 3, (0, 1), lmplz="lmplz")
    np.testing.assert_allclose(lm.score(text), expected.score(text), atol=1e-5)
    assert (tmp_path / "text").read_text() == "a \\<s> b\nb\n"
    arguments = (tmp_path / "arguments").read_text()
    assert "--order 3 " in arguments and "--prune 0 1 1 " in arguments


def test_a_failing_lmplz_is_reported_in_one_line(tmp_path):
    program = stand_in(tmp_path, "sys.exit('counting\\nno space left')")
    with pytest.raises(UserError, match="status 1: counting no space left"):
        estimate(WordCorpus.from_lines(["a"]), lmplz=str(program))
