import gzip
import json
import shutil
import subprocess
import sys
import unicodedata

import pytest

import unmt as package
from unmt.corpora.demo import generate

SENTENCES = generate(40, 99)["de"]


@pytest.fixture(params=["neural", "usmt"])
def model(request):
    return request.getfixturevalue(request.param) / "model"


def test_n_lines_in_n_lines_out_from_a_moved_folder(model, translate, tmp_path):
    moved = shutil.copytree(model, tmp_path / "moved")
    one, two = package.load(model).translate(SENTENCES[:2], "de", "cs")
    assert one[0].isupper() and one.endswith(".") and " ." not in one
    text = f"\ufeff{SENTENCES[0]}\r\n\n  \n{SENTENCES[0]}\u2028{SENTENCES[1]}\n12:30\n{SENTENCES[1]}"
    assert (
        translate(text.encode(), moved, "--from", "de", "--to", "cs")
        == f"{one}\n\n\n{one} {two}\n12:30\n{two}\n"
    )
    assert translate(b"", moved, "--from", "de") == ""


def test_files_as_people_save_them_translate_as_the_clean_one(usmt, translate, tmp_path):
    text, model = "".join(f"{line}\n" for line in SENTENCES[:10]), (usmt / "model", "--to", "cs")
    expected = translate(text.encode(), *model)
    messy = unicodedata.normalize("NFD", text).replace(" ", "\u00a0").replace("\n", "\r\n").rstrip()
    assert translate(messy.encode("utf-8-sig"), *model) == expected
    assert translate(messy.encode("utf-16"), *model, "--encoding", "utf-16") == expected
    (tmp_path / "Bücher (1).gz").write_bytes(gzip.compress(text.encode("cp1252")))
    assert translate(b"", *model, "--input", tmp_path / "Bücher (1).gz", "--encoding", "cp1252") == expected
    with pytest.raises(SystemExit, match=r"\(1\)\.gz, line \d+: .* --encoding"):
        translate(b"", *model, "--input", tmp_path / "Bücher (1).gz")
    with pytest.raises(SystemExit, match="standard input, line 2: over 1,000,000 characters"):
        translate(b"Hund\n" + b"Hund " * 300_000, *model)


def test_a_line_does_not_depend_on_its_neighbours(model):
    translator = package.load(model)
    assert translator.translate(SENTENCES, "de", "cs") == [
        translator.translate(s, "de", "cs") for s in SENTENCES
    ]


def test_an_over_long_sentence_is_not_cut_short(model):
    translator = package.load(model)
    endless = ", ".join(sentence.rstrip(".") for sentence in SENTENCES)
    expected = sum(len(line.split()) for line in translator.translate(SENTENCES, "de", "cs"))
    assert len(translator.translate(endless, "de", "cs").split()) > 0.7 * expected


def test_numbers_addresses_and_foreign_characters_are_kept(model):
    output = package.load(model).translate(
        "Der Mann kauft 37 Bücher für 12,50 auf www.a.example/B 😀.", "de", "cs"
    )
    assert {"37", "12,50", "www.a.example/B", "😀"} <= set(output.rstrip(".").split())


def test_phrase_models_keep_names_and_markup(usmt):
    line = (
        "Der Mann sieht McAllister um 12:30 auf https://a.example/B?c=1&d ||| <s> https://a.example/b?c=1&d."
    )
    output = package.load(usmt / "model").translate(line, "de", "cs")
    kept = ("McAllister", "12:30", "https://a.example/B?c=1&d", "https://a.example/b?c=1&d", "|||", "<s>")
    assert all(part in output for part in kept)


def test_an_exported_model_decodes_as_a_moses_model(usmt, translate, tmp_path):
    package.cli.main.main(["export", str(usmt / "model"), str(tmp_path / "out"), "--format", "moses"])
    line = SENTENCES[0].lower().replace(".", " .").replace(",", " ,")
    output = translate(f"{line}\n".encode(), tmp_path / "out/de-cs/moses.ini", "--tokenized", "--scores")
    text, score = output.split("\t")
    expected = package.load(usmt / "model").translate(SENTENCES[0], "de", "cs")
    assert text.replace(" ", "") == expected.lower().replace(" ", "") and float(score) < 1e3
    with pytest.raises(SystemExit, match="line 1: over 1,000 tokens"):
        translate(b"hund " * 1001, tmp_path / "out/de-cs/moses.ini", "--tokenized")


def test_a_phrase_model_needs_no_torch(usmt):
    script = "import sys, unmt; print(unmt.load(sys.argv[1]).translate('Hund', 'de', 'cs'), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, usmt / "model"], text=True).endswith(
        " False\n"
    )


def test_bad_input_is_refused_in_one_line(neural, translate, tmp_path):
    model = shutil.copytree(neural / "model", tmp_path / "model")

    def refused(message, *arguments, text=b"Hund\n"):
        with pytest.raises(SystemExit, match=message):
            translate(text, *arguments)

    refused(
        "--from fr --to cs: this model translates --from cs --to de or", model, "--from", "fr", "--to", "cs"
    )
    refused("standard input, line 2", model, "--to", "cs", text=b"Hund\n\xff\n")
    refused("did you mean", tmp_path, "--to", "cs")
    (model / "weights.safetensors").write_bytes(b"")
    refused(r"weights\.safetensors is missing or damaged", model, "--to", "cs")
    (model / "unmt.json").write_text(json.dumps({"format": 99}))
    refused("newer unmt", model, "--to", "cs")
