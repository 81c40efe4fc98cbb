import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.words import WordCorpus
from unmt.embeddings.contexts import AFTER, BEFORE, NEARBY, Contexts, token_stream
from unmt.embeddings.phrases import Inventory, length_ratio

sentences = st.lists(st.lists(st.sampled_from("abcde"), max_size=14), min_size=1, max_size=12).filter(any)


@given(sentences)
def test_counts_are_symmetric_and_stay_within_sentences(text):
    corpus = WordCorpus.from_tokens(text)
    size = len(corpus.words)
    counts = Contexts(token_stream(corpus.sentences), size).count_words(size)[:, :, :size]
    expected = np.zeros((size, size))
    for row in corpus.sentences:
        for distance in (1, 2):
            np.add.at(expected, (row[:-distance], row[distance:]), 1)
    np.testing.assert_array_equal(counts[:, AFTER], expected)
    np.testing.assert_array_equal(counts[:, BEFORE], expected.T)
    np.testing.assert_allclose(counts[:, NEARBY], counts[:, NEARBY].T, rtol=1e-5)


@given(sentences)
def test_every_form_is_listed_where_it_occurs(text):
    corpus = WordCorpus.from_tokens(text * 3)
    inventory = Inventory.collect(corpus, np.arange(len(corpus.words), dtype=np.int32) // 2, [10, 5, 5])
    words = [corpus.words[word] if word >= 0 else None for word in token_stream(corpus.sentences)]
    for form, name in enumerate(inventory.forms.names):
        phrase = name.split()
        starts = [at for at in range(len(words)) if words[at : at + len(phrase)] == phrase]
        assert inventory.forms.starts[form].tolist() == starts
        assert set(starts) <= set(inventory.stems.starts[inventory.stem_of[form]].tolist())


def test_the_length_ratio_is_not_misled_by_other_segment_lengths():
    words = [f"w{i}" for i in range(100)]
    short = WordCorpus.from_tokens(words[i : i + 5] for i in range(0, 100, 5))
    assert length_ratio(short, short) == 1
    assert 1 < length_ratio(short, WordCorpus.from_tokens([words])) < 1.2
