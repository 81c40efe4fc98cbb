import json
import shutil
import sys

import pytest
from safetensors.torch import load_file

import unmt as package
from unmt.corpora.demo import generate


@pytest.fixture
def small(tmp_path):
    for language, lines in generate(200, 2).items():
        (tmp_path / f"text.{language}").write_text("\n".join(lines), encoding="utf-8")
    files = {"parallel": "text", "mono_src": "text.de", "mono_tgt": "text.cs"}
    paths = [f"data.{option}={tmp_path / name}" for option, name in files.items()]
    return ["data=text", "data.src=de", "data.tgt=cs", *paths, "trainer.precision=32-true"]


def brief(stage, steps=3):
    return [f"system.{stage}.steps={steps}", f"system.{stage}.validations=1"]


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("bert", ["system=supervised"]),
        ("xlm-roberta", ["system=xlm_unmt", "system.lexicon=false", *brief("pretraining")]),
    ],
)
def test_a_hub_model_is_fine_tuned_into_a_folder_that_stands_alone(
    unmt, tiny_hub, tmp_path, monkeypatch, small, family, options
):
    hub = shutil.copytree(tiny_hub(family), tmp_path / "hub")
    output = unmt.train(
        *options, f"system.pretrained={hub}", "model.encoder_layers=2", *small, *brief("training")
    )
    assert f"outside pretraining ({hub})" in unmt.metrics(output)["supervision"]
    stages = json.loads((output / "settings.json").read_text())["stages"].values()
    assert {stage["optimization"]["optimizer"] for stage in stages if "optimization" in stage} == {"adam"}

    ours = load_file(output / "model" / "weights.safetensors")
    theirs = {name.partition(".")[2]: value for name, value in load_file(hub / "model.safetensors").items()}
    for stack in ("encoder", "decoder"):
        change = (
            ours[f"{stack}.1.feed_forward.0.weight"] - theirs["encoder.layer.1.intermediate.dense.weight"]
        )
        assert 0 < change.abs().max() < 0.02

    shutil.rmtree(hub)
    for library in ("transformers", "tokenizers"):
        monkeypatch.setitem(sys.modules, library, None)
    assert "☃" in package.load(output / "model").translate("Der Mann sieht ☃ im Garten.", "de", "cs")


@pytest.mark.parametrize(
    ("option", "message"),
    [("model.width=64", "width=64, but the pretrained model has 32"), ("model.encoder_layers=4", "has 3")],
)
def test_sizes_must_agree_with_the_hub_model(unmt, tiny_hub, small, option, message):
    with pytest.raises(SystemExit, match=message):
        unmt.train("system=supervised", f"system.pretrained={tiny_hub('bert')}", option, *small)


def test_importing_alone_is_not_a_run(unmt, tiny_hub, small):
    with pytest.raises(SystemExit, match=r"set system\.pretraining\.steps"):
        unmt.train("system=xlm", f"system.pretrained={tiny_hub('bert')}", *small)


def test_the_nepali_experiments_differ_in_their_updates_alone(unmt, tmp_path):
    text = generate(600, 1)
    (tmp_path / "ne").write_text("\n".join(text["cs"][:300]), encoding="utf-8")
    (tmp_path / "hi").write_text("\n".join(text["de"][300:]), encoding="utf-8")
    given = [f"data.mono_src={tmp_path / 'ne'}", f"data.mono_tgt={tmp_path / 'hi'}", "model.width=32"]

    def perplexities(*options):
        runs = (unmt.train(f"experiment=nepali_{name}", *given, *options) for name in ("alone", "hindi"))
        return [unmt.metrics(run)["held_out"] for run in runs]

    alone, both = perplexities(*brief("pretraining", 1), "system.pretraining.learning_rate=1e-12")
    assert alone == pytest.approx(both, rel=1e-6)  # the same untrained model, on the same masks
    alone, both = perplexities(*brief("pretraining", 20))
    assert alone["perplexity/hi"] > 2 * both["perplexity/hi"]
