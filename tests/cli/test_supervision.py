import pytest

from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.data.text import read_lines, read_raw_lines, write_lines
from unmt.translators.folder import load

FAST = ["data.sentences=1500", "mapping.restarts=0"]


@pytest.fixture
def dictionary(tmp_path):
    write_lines(tmp_path / "words.tsv", ["Hund\tpes", "Mann muž", "", "Zauberstab\tkouzelná hůlka"])
    return f"supervision.dictionary={tmp_path / 'words.tsv'}"


def own_text(folder):
    names = [f"data.mono_src={folder / 'mono.de'}", f"data.mono_tgt={folder / 'mono.cs'}"]
    return ["data=text", "data.src=de", "data.tgt=cs", *names, f"data.test={folder / 'test'}"]


def test_a_dictionary_reaches_words_and_phrases_that_the_texts_lack(unmt, dictionary):
    output = unmt.train("system=usmt", "system.refinement.rounds=1", dictionary, *FAST)
    assert unmt.metrics(output)["supervision"] == "seed dictionary"
    model = load(output / "model")
    assert "kouzelná hůlka" in model.translate("Ein Mann hält einen Zauberstab.", "de", "cs")
    assert "Zauberstab" in model.translate("Muž a kouzelná hůlka.", "cs", "de")


def test_pairs_train_a_system_where_no_mapping_is_found_and_never_bring_test_sentences(unmt, files):
    text = generate(400, 3)
    for language in ("de", "cs"):
        write_lines(files / f"mono.{language}", list(read_lines(files / f"mono.{language}"))[:200])
        write_lines(files / f"pairs.{language}", [*text[language], *read_lines(files / f"test.{language}")])
    options = ["system=usmt", "system.refinement.rounds=1", "mapping.restarts=0", *own_text(files)]
    options += [f"data.parallel={files / 'pairs'}", "mapping.min_quality=0.9"]
    with pytest.raises(SystemExit, match="no mapping"):
        unmt.train(*options)
    metrics = unmt.metrics(unmt.train(*options, "supervision.pairs=all"))
    assert metrics["supervision"] == "parallel text (cs-de)"
    assert 350 < metrics["stages"]["parallel.cs+de"]["pairs"] <= 400
    assert min(scores["bleu"] for scores in metrics["test"].values()) > 35


def test_a_network_without_a_lexicon_learns_from_pairs_and_entries(unmt, dictionary):
    options = ["system=unmt", "system.lexicon=false", "supervision.pairs=20", dictionary]
    metrics = unmt.metrics(unmt.train(*options, *unmt.brief("training", steps=2)))
    assert metrics["supervision"] == "20 pairs of parallel text (cs-de), seed dictionary"
    stages = metrics["stages"]
    assert stages["parallel.de-cs"]["pairs"] == stages["parallel.cs+de"]["pairs"] + 2


def test_an_encoder_gives_seeds_and_pairs_from_one_pass_and_the_results_name_it(unmt, tiny_hub):
    pytest.importorskip("faiss")
    options = [
        "trainer.precision=32-true",
        f"supervision.encoder={tiny_hub('bert')}",
        "supervision.sentences=200",
    ]
    first = unmt.metrics(unmt.train("system=word_by_word", *options, *FAST))
    assert first["supervision"] == f"outside pretraining ({tiny_hub('bert')})"
    assert first["stages"]["encoder_words"]["word_pairs"] > 0

    options += ["supervision.mining=true", "supervision.threshold=1.1", "supervision.lexicon=false"]
    output = unmt.train("system=unmt", "system.lexicon=false", *options, *unmt.brief("training", steps=2))
    stages = unmt.metrics(output)["stages"]
    assert unmt.metrics(output)["supervision"] == f"mined pairs, {first['supervision']}"
    assert stages["encoded.de"]["reused"]
    assert stages["parallel.de-cs"]["pairs"] == len(list(read_lines(output / "mined.tsv"))) > 1

    metrics = unmt.metrics(unmt.train("system=word_by_word", *options, "supervision.threshold=9", *FAST))
    assert any("mining found no translations" in warning for warning in metrics["warnings"])


def test_the_mining_command_writes_scored_lines_of_the_two_files(unmt, tiny_hub, files):
    pytest.importorskip("faiss")
    text = {language: list(read_lines(files / f"test.{language}")) for language in ("de", "cs")}
    for language, lines in text.items():
        write_lines(files / f"mono.{language}", [*lines, "", *lines])
    folders = [f"cache_dir={unmt.cache}", f"output_dir={files / 'out'}"]
    main(
        ["evaluate", "task=mine", f"model={tiny_hub('bert')}", "mine.threshold=1", *own_text(files), *folders]
    )
    scores, de, cs = zip(*(line.split("\t") for line in read_raw_lines(files / "out/mined.tsv")), strict=True)
    assert list(scores) == sorted(scores, reverse=True) and float(scores[-1]) >= 1
    assert set(de) <= set(text["de"]) and len(set(de)) == len(de)
    assert list(cs) == list(read_lines(files / "out/mined.cs"))
    assert unmt.metrics(files / "out")["mine"]["pairs"] == len(scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["system=smt", "DICTIONARY"], "supervision.dictionary: this system"),
        (["system=usmt", "DICTIONARY", "data.src=cs", "data.tgt=de"], "must be cs, then de"),
        (["system=usmt", "supervision.dictionary=missing.tsv"], "missing.tsv"),
        (["system=usmt", "supervision.pairs=1501"], "data.parallel has 1,500 pairs"),
        (["system=usmt", "supervision.mining=true"], "nothing without supervision.encoder"),
        (["supervision.encoder=x", "supervision.threshold=1"], "nothing without supervision.mining"),
        (["supervision.encoder=x", "supervision.lexicon=false"], "supervision.encoder does nothing"),
        (["system=pivot", "supervision.pairs=5"], "supervision.pairs needs data.parallel"),
    ],
)
def test_what_cannot_be_used_is_refused(unmt, dictionary, options, message):
    with pytest.raises(SystemExit, match=message):
        unmt.train(*FAST, *(dictionary if option == "DICTIONARY" else option for option in options))
