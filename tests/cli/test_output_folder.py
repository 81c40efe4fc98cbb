"""A run into a used folder replaces the earlier run's results, and nothing of the user's."""

import pytest

from unmt.cli import train

OPTIONS = ["system=word_by_word", "data.sentences=1500"]


@pytest.mark.parametrize("option", ["data.dictionary", "supervision.dictionary"])
@pytest.mark.parametrize("name", ["lexicon.de-cs.tsv", "test.cs-de.txt"])
def test_an_input_that_a_result_would_replace_is_refused(unmt, tmp_path, option, name):
    (tmp_path / name).write_text("hund\tpes\n")
    with pytest.raises(SystemExit, match=f"{name} is an input of this run"):
        unmt.train(*OPTIONS, f"{option}={tmp_path / name}", output=tmp_path)
    assert (tmp_path / name).read_text() == "hund\tpes\n"


def test_earlier_results_go_and_the_users_files_stay(unmt, tmp_path, monkeypatch):
    unmt.train(*OPTIONS, "data.src=en", output=tmp_path)
    (tmp_path / "lexicon.mine.tsv").write_text("mine")
    unmt.train(*OPTIONS, output=tmp_path)
    assert {path.name for path in tmp_path.glob("[lt]e*")} == {
        *("lexicon.mine.tsv", "lexicon.cs-de.tsv", "lexicon.de-cs.tsv", "test.cs-de.txt", "test.de-cs.txt")
    }

    write_model = train._write_model

    def after_a_note_was_added(*arguments):
        (tmp_path / "model" / "notes.txt").write_text("mine")
        write_model(*arguments)

    monkeypatch.setattr(train, "_write_model", after_a_note_was_added)
    with pytest.raises(SystemExit, match=r"notes\.txt is not part of a model"):
        unmt.train(*OPTIONS, output=tmp_path)
    assert (tmp_path / "model" / "notes.txt").exists() and (tmp_path / "metrics.json").exists()
