import numpy as np
import pytest

from unmt.data.ragged import Ragged
from unmt.embeddings.lexicon import Lexicon, precision, read_dictionary
from unmt.errors import UserError


@pytest.fixture
def lexicon():
    return Lexicon(
        ["pes", "|||", "rosa", "ten pes", ""],
        ["hund", "ein hund", "katze", "<s>", ""],
        Ragged.from_rows([[1, 4, 2, 0], [3], [], [0], [2]]),
        np.log(np.array([4, 3, 2, 1, 7, 5, 1], np.float32)),
    )


def test_scores_become_probabilities_best_first(lexicon):
    targets, probabilities = zip(*lexicon.translations("pes"), strict=True)
    assert targets == ("ein hund", "", "katze", "hund")
    assert probabilities == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert lexicon.translations("rosa") == lexicon.translations("unheard") == []


def test_saving_and_loading_changes_nothing(lexicon, tmp_path):
    lexicon.save(tmp_path / "lexicon")
    loaded = Lexicon.load(tmp_path / "lexicon")
    assert loaded.sources == lexicon.sources
    assert all(loaded.translations(source) == lexicon.translations(source) for source in lexicon.sources)


def test_the_tsv_holds_single_words_best_first(lexicon, tmp_path):
    lexicon.write_tsv(tmp_path / "lexicon.tsv")
    assert (tmp_path / "lexicon.tsv").read_text() == "pes\tkatze\t0.2\npes\thund\t0.1\n|||\t<s>\t1\n"


def test_precision_skips_identical_entries_and_counts_missing_words_wrong(lexicon, tmp_path):
    (tmp_path / "words.tsv").write_text("pes\tHund\npes\tpes\n\nrosa tau\ntaxi\ttaxi\n|||\t<s>\nles\twald\n")
    scores = precision(lexicon, read_dictionary(tmp_path / "words.tsv"), ["pes", "rosa", "taxi", "|||", "a"])
    assert scores == pytest.approx({"p@1": 100 / 3, "p@5": 200 / 3, "words": 3})


@pytest.mark.parametrize("text, message", [("a\tb\nc\n", "words.tsv, line 2"), ("", "words.tsv: no line")])
def test_a_bad_dictionary_is_named(tmp_path, text, message):
    (tmp_path / "words.tsv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_dictionary(tmp_path / "words.tsv")
