import json
import re
import shutil

import numpy as np
import pytest

from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.data.text import read_raw_lines, write_lines

ODD = '=1+1 "<b>$\\frac$\tžluť\u2028[SEP]'


@pytest.fixture
def prefix(tmp_path):
    """Norwegian is a copy of the German, so any encoder matches those two."""
    text = generate(30, 1)
    for language, lines in (text | {"no": text["de"]}).items():
        write_lines(tmp_path / f"text.{language}", [*lines, "", ODD, lines[0]])
    return tmp_path / "text"


def probe(model, prefix, output, *options):
    arguments = [f"model={model}", f"probe.text={prefix}", f"output_dir={output}", "probe.langs=[cs,de]"]
    main(["evaluate", "task=probe", *arguments, *options])
    return json.loads((output / "metrics.json").read_text())


def test_a_hub_model(tiny_hub, prefix, tmp_path):
    model, output = shutil.copytree(tiny_hub("bert"), tmp_path / "a$_$b"), tmp_path / "out"
    metrics = probe(model, prefix, output, "probe.langs=[cs,de,no]", "probe.layer=2")
    for measure in ("accuracy", "accuracy_centred", "accuracy_centred_csls"):
        assert list(metrics[measure]) == ["cs-de", "cs-no", "de-cs", "de-no", "no-cs", "no-de"]
        assert metrics[measure]["de-no"] == [100] * 4 and max(metrics[measure]["cs-de"]) < 50
    assert (metrics["probe"]["lines"], metrics["probe"]["layer"]) == (32, 2)
    assert "outside pretraining" in metrics["supervision"]
    assert all(
        (output / f"{name}.png").stat().st_size > 10_000 for name in ("accuracy", "pca", "pca_centred")
    )

    clean = '=1+1 "<b>$\\frac$ žluť [SEP]'
    assert f"line 32 (right): {clean}\n  * " in (output / "neighbours/sentences.de-no.txt").read_text()
    words = list(read_raw_lines(output / "neighbours/words.no-de.txt"))
    assert len(words) > 50 and np.mean([bool(re.match(r"(\w+): \1 ", line)) for line in words]) > 0.9

    folder = output / "projector"
    assert f"cs: {clean}\tcs\t32" in read_raw_lines(folder / "sentences.metadata.tsv")
    pairs = re.findall(
        r'_path: "(.+)"\s+metadata_path: "(.+)"', (folder / "projector_config.pbtxt").read_text()
    )
    assert len(pairs) == 4
    for tensor, metadata in pairs:
        rows = [line.split("\t") for line in read_raw_lines(folder / metadata)]
        assert np.loadtxt(folder / tensor).shape == (len(rows) - 1, 32) and {*map(len, rows)} == {3}


def test_our_own_model_keeps_its_runs_results(unmt, prefix, tmp_path):
    run = unmt.train("system=xlm", *unmt.brief("pretraining"))
    before = unmt.metrics(run)
    after = probe(run / "model", prefix, run, "probe.lines=10", "probe.words=0")
    assert before.items() <= after.items()
    assert len(after["accuracy"]["cs-de"]) == 2 and after["probe"]["lines"] == 10
    with pytest.raises(SystemExit, match="knows cs and de, but not en"):
        probe(run / "model", prefix, tmp_path, "probe.langs=[cs,en]")
    with pytest.raises(SystemExit, match=r"did you mean .*model\?"):
        probe(run, prefix, tmp_path)
    with pytest.raises(SystemExit, match="holds the results of another model"):
        probe(shutil.copytree(run / "model", tmp_path / "other"), prefix, run)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("probe.langs=[cs]", "two or more different languages"),
        ("probe.langs=[cs,de,cs]", "two or more different languages"),
        ("probe.langs=[cs,nan]", r"text\.nan not found"),
        ("probe.text=null", r"probe\.text must be set"),
        ("probe.lines=1", "at least two lines"),
        ("probe.layer=4", "are 0 to 3"),
        ("model=null", "model must be set"),
        ("task=prob", "unknown task=prob; choose from .*probe, score"),
    ],
)
def test_bad_input(option, message, tiny_hub, prefix, tmp_path):
    with pytest.raises(SystemExit, match=message):
        model, options = ("null", []) if option == "model=null" else (tiny_hub("bert"), [option])
        probe(model, prefix, tmp_path, *options)
    assert not (tmp_path / "metrics.json").exists()
