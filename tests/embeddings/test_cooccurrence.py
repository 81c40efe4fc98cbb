from functools import cache

import numpy as np
import pytest

from unmt.corpora.demo import generate
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus, lower_tokens
from unmt.embeddings.cooccurrence import CooccurrenceSettings, induce
from unmt.embeddings.device import TorchDevice
from unmt.errors import UserError

SETTINGS = CooccurrenceSettings(restarts=4)
SIZE = 5000


@cache
def text():
    return generate(2 * SIZE + 200, seed=1)


def halves(spell=str):
    de = [f"{line} 42" if i % 50 == 0 else line for i, line in enumerate(text()["de"][:SIZE])]
    cs = text()["cs"][SIZE : 2 * SIZE]
    return WordCorpus.from_lines(de), WordCorpus.from_tokens([*map(spell, lower_tokens(line))] for line in cs)


def in_another_script(word):
    return "".join(chr(0xA000 + ord(letter)) for letter in word)  # punctuation too


@cache
def induced(spell):
    return induce(*halves(spell), SETTINGS, seed=1)


@pytest.mark.parametrize("spell", [str, in_another_script])
def test_most_words_get_a_translation_that_the_reference_holds(spell):
    hits = []
    for source, reference in zip(text()["cs"][-200:], text()["de"][-200:], strict=True):
        for word in filter(str.isalpha, lower_tokens(source)):
            best = induced(spell).backward.word_translations(spell(word))[:3]
            hits.append(any(target in lower_tokens(reference) for target, _ in best))
    assert np.mean(hits) > 0.8


def test_other_threads_give_the_same_lexicon_and_torch_nearly(monkeypatch):
    expected = induced(str).forward
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 5)
    np.testing.assert_array_equal(induce(*halves(), SETTINGS, seed=1).forward.scores, expected.scores)
    found = induce(*halves(), SETTINGS, seed=1, device=TorchDevice("cpu")).forward
    a, b = (
        [dict(side.translations(word)[:1]).keys() for word in expected.sources] for side in (found, expected)
    )
    assert np.mean([x == y for x, y in zip(a, b, strict=True)]) > 0.98


def test_a_word_gets_several_forms_and_an_article_may_vanish():
    forward, backward, _ = induced(str)
    assert sum(target.startswith("muž") for target, _ in forward.word_translations("mann")) > 1
    assert "" in dict(forward.translations("ein"))
    assert {"ein mann", "der mann"} & dict(backward.translations("muž")).keys()


def test_numbers_are_neither_translated_nor_produced():
    forward, backward, _ = induced(str)
    assert not forward.translations("42")
    assert not any("42" in backward.targets[target] for target in backward.candidates.values)


def test_a_pair_has_one_score_in_both_directions():
    def entries(lexicon):
        rows = zip(lexicon.candidates.row_ids(), lexicon.candidates.values, lexicon.scores, strict=True)
        return {(lexicon.sources[i], lexicon.targets[j]): score for i, j, score in rows}

    forward, backward = map(entries, induced(str)[:2])
    differences = [score - backward[t, s] for (s, t), score in forward.items() if (t, s) in backward]
    assert len(differences) > len(forward) / 4
    assert np.abs(differences).max() < 1e-4


def test_the_same_seed_gives_the_same_lexicon():
    again = induce(*halves(), SETTINGS, seed=1)
    np.testing.assert_array_equal(again.forward.candidates.values, induced(str).forward.candidates.values)
    np.testing.assert_array_equal(again.forward.scores, induced(str).forward.scores)


def test_it_works_with_no_ngrams_and_the_smallest_sizes():
    settings = CooccurrenceSettings(contexts=30, stems=30, bigrams=0, candidates=1, restarts=0, min_quality=0)
    forward = induce(*halves(), settings, seed=1).forward
    assert forward.candidates.lengths.max() == 1
    assert not any(" " in source for source in forward.sources)


def test_shuffled_text_is_refused():
    de, cs = halves()
    shuffled = Ragged(np.random.default_rng(0).permutation(cs.sentences.values), cs.sentences.offsets)
    with pytest.raises(UserError, match=r"no mapping .* \(quality"):
        induce(de, WordCorpus(cs.words, shuffled), SETTINGS, seed=1)


@pytest.mark.parametrize("lines", [[], [""], ["a"], ["ein Mann geht ."] * 100])
def test_a_tiny_corpus_is_refused(lines):
    with pytest.raises(UserError, match=r"no mapping .* a corpus has only"):
        induce(WordCorpus.from_lines(lines), halves()[1], SETTINGS, seed=1)
