"""Each variant trains for a few steps, starts from what it says, and survives two ranks and an interruption."""

import os
import shutil
import signal
from importlib.resources import files
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from unmt.streams.translation import TranslationStream
from unmt.systems import translation
from unmt.translators.folder import load

TESTED_ELSEWHERE = ("wmt19", "nepali")
EXPERIMENTS = sorted(
    path.stem
    for path in Path(str(files("unmt.conf")), "experiment").glob("*.yaml")
    if not path.stem.startswith(TESTED_ELSEWHERE)
)
STILL = "system.training.learning_rate=1e-12"


def brief(unmt, *stages, gru=False, steps=4):
    options = [
        *unmt.brief("training", *stages, steps=steps),
        "system.training.tokens=300",
        "system.subwords=2000",
    ]
    if gru:
        return [option.replace("feed_forward=32", "embedding=16") for option in options]
    return options


def weights(folder):
    return load_file(folder / "model" / "weights.safetensors")


def objectives(output):
    header = (output / "metrics.csv").read_text().partition("\n")[0].split(",")
    return {name.split("/")[2] for name in header if "/loss/" in name}


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.usefixtures("short_outputs")
def test_every_experiment_trains_on_its_objectives_and_translates(unmt, name):
    gru = name.startswith(("artetxe", "hindi"))
    demo = ["data=demo", "data.src=de", "data.tgt=cs"]
    output = unmt.train(f"experiment={name}", *demo, *brief(unmt, gru=gru, steps=16))
    assert objectives(output) == {
        "artetxe2018": {"synthetic", "denoising", "back_translation"},
        "hindi_nepali": {"parallel"},
        "hindi_nepali_bt": {"parallel", "denoising", "back_translation"},
        "hindi_nepali_copied": {"parallel", "denoising", "back_translation", "copied"},
        "lample2018a": {"synthetic", "denoising", "back_translation", "discriminator", "adversarial"},
        "lample2018b": {"synthetic", "denoising", "back_translation"},
    }.get(name, objectives(output))
    assert (unmt.metrics(output)["supervision"] == "none") != name.startswith("hindi")
    assert all(load(output / "model").translate(["Der Mann schläft."], "de", "cs"))


@pytest.mark.usefixtures("short_outputs")
def test_encoder_and_decoder_start_from_their_own_language_models(unmt):
    def run(encoder, decoder):
        sides = [f"system.encoder={encoder}", f"system.decoder={decoder}"]
        return weights(unmt.train(*sides, STILL, *brief(unmt, "pretraining", steps=2)))

    def same(a, b, *names):
        return all(torch.allclose(a[name], b[name], atol=1e-7) for name in names)

    mixed, masked, fresh = run("mlm", "clm"), run("mlm", "mlm"), run("embeddings", "random")
    assert "decoder_embeddings.tokens.weight" not in masked
    assert same(mixed, masked, "embeddings.tokens.weight", "encoder.0.attention.query.weight")
    assert not same(mixed, masked, "decoder.0.attention.query.weight")
    assert not same(mixed, fresh, "decoder.0.attention.query.weight")
    assert not same(mixed, fresh, "decoder_embeddings.tokens.weight")
    assert mixed["output_bias"].abs().max() > 1e-4 > fresh["output_bias"].abs().max()


@pytest.mark.usefixtures("short_outputs")
def test_gru_embeddings_are_cross_lingual_and_stay_frozen(unmt):
    options = ["system=unmt", "model=gru", *brief(unmt, gru=True)]
    output = unmt.train(*options)
    table = weights(output)["embeddings.pieces"]
    assert torch.equal(table, weights(unmt.train(*options, STILL))["embeddings.pieces"])
    subwords = load(output / "model").network.vocabulary.subwords
    czech, german = (
        table[language, subwords.encode(words.split()).values]
        for language, words in enumerate(["muž žena pes", "Mann Frau Hund"])
    )
    assert (german @ czech.T).argmax(1).tolist() == [0, 1, 2]


def test_a_round_is_taught_by_the_model_that_ended_the_one_before(unmt, monkeypatch):
    teachers, sample = [], translation.sample

    def noting(model, *arguments):
        teachers.append(model.output_bias.tolist())
        return sample(model, *arguments)

    monkeypatch.setattr(translation, "sample", noting)
    rounds = ["system.objectives.frozen_rounds=3", "system.objectives.denoising_share=[[0,0]]"]
    unmt.train("experiment=lample2018a", *rounds, *brief(unmt, steps=6))
    assert teachers == 4 * teachers[:1] + 4 * teachers[-1:]  # two updates a round, in two directions
    assert any(teachers[0]) and teachers[0] != teachers[-1]


def test_discriminator_frozen_round_and_gru_resume_exactly_and_agree_on_two_ranks(
    unmt, tmp_path, monkeypatch
):
    def afresh(name):
        ignore = shutil.ignore_patterns("Translation-*")
        return (
            f"cache_dir={shutil.copytree(unmt.cache, tmp_path / name, ignore=ignore, copy_function=os.link)}"
        )

    options = ["experiment=lample2018a", "model=gru", "model.dropout=0", *brief(unmt, gru=True, steps=8)]
    options += ["system.objectives.frozen_rounds=2", "system.training.learning_rate=1e-4"]
    unbroken = weights(unmt.train(*options))
    two = weights(unmt.train(*options, "trainer.devices=2", afresh("two")))
    torch.testing.assert_close(two, unbroken, atol=1e-5, rtol=0)

    steps, batches = [], TranslationStream.batches

    def interrupted_once(self, step, shard):
        steps.append(step)
        if len(steps) == 6:  # in the middle of the second round
            signal.raise_signal(signal.SIGINT)
        return batches(self, step, shard)

    monkeypatch.setattr(TranslationStream, "batches", interrupted_once)
    options.append(afresh("stopped"))
    with pytest.raises(SystemExit):
        unmt.train(*options)
    torch.testing.assert_close(weights(unmt.train(*options)), unbroken, atol=0, rtol=0)
    assert steps.count(0) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model=gru", "model=gru cannot be pretrained"),
        ("system=unmt system.decoder=clm", "needs system=xlm_unmt"),
        ("system.decoder=random model.shared_embeddings=true", "system.encoder and system.decoder differ"),
        ("experiment=lample2018a system.lexicon=false", "no synthetic pairs"),
        ("system.embeddings=aligned system.lexicon=false", "aligned needs"),
    ],
)
def test_impossible_variants_are_refused(unmt, options, message):
    with pytest.raises(SystemExit, match=message):
        unmt.train("data.sentences=1500", *options.split())
