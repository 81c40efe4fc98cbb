import csv
import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

from unmt.cli.main import main


def bleu(unmt, output):
    return [scores["bleu"] for scores in unmt.metrics(output)["test"].values()]


def curves(output):
    with (output / "metrics.csv").open() as file:
        return set(next(csv.reader(file)))


def test_xlm_unmt_learns_the_demo_and_logs_how(unmt, neural):
    assert min(bleu(unmt, neural)) > 20
    assert unmt.metrics(neural)["supervision"] == "none"
    per_direction = (
        "copy_rate",
        "length_ratio",
        "distinct",
        "target_language_rate",
        "round_trip_chrf",
        "bleu",
        "chrf",
    )
    assert curves(neural) >= {
        *("xlm/loss/mlm/cs", "xlm/loss/tlm/cs+de", "xlm/perplexity/de", "unmt/perplexity/cs"),
        *("unmt/loss/synthetic/de", "unmt/loss/back_translation/cs", "unmt/tokens_per_second"),
        *(f"unmt/{name}/de-cs" for name in per_direction),
    }
    sample = json.loads((neural / "samples.jsonl").read_text().splitlines()[-1])
    assert sample["step"] == 250 and sample["translation"] != sample["source"]


def test_usmt_improves_on_word_by_word(unmt, usmt):
    start = unmt.train("system=word_by_word")
    assert unmt.metrics(start)["stages"]["lexicon"]["reused"]
    assert all(after > before > 10 for before, after in zip(bleu(unmt, start), bleu(unmt, usmt), strict=True))
    entries = [line.split("\t") for line in (usmt / "lexicon.de-cs.tsv").read_text().splitlines()]
    assert next(target for source, target, _ in entries if source == "mann").startswith("muž")


def test_supervised_smt_learns_the_demo_and_says_what_it_used(unmt):
    output = unmt.train("system=smt", "data.sentences=1500", "system.training.tuning_iterations=1")
    assert min(bleu(unmt, output)) > 60
    assert unmt.metrics(output)["supervision"] == "parallel text (cs-de), validation pairs"


@pytest.mark.parametrize("mapping", ["vecmap", "procrustes"])
def test_vectors_are_written_and_can_be_given_back(unmt, tmp_path, mapping):
    options = [
        "system=word_by_word",
        f"mapping={mapping}",
        "mapping.vectors.dimension=16",
        "mapping.min_quality=0",
    ]
    (tmp_path / "words").write_text("mann muž\nfrau žena\nhund pes\n", encoding="utf-8")
    options += [f"data.dictionary={tmp_path / 'words'}"]
    options += [f"supervision.dictionary={tmp_path / 'words'}"] if mapping == "procrustes" else []
    first = unmt.train(*options)
    second = unmt.train(
        *options, f"data.vectors_src={first}/vectors.de.txt", f"data.vectors_tgt={first}/vectors.cs.txt"
    )
    assert (first / "lexicon.de-cs.tsv").read_text() == (second / "lexicon.de-cs.tsv").read_text()
    metrics = unmt.metrics(second)
    assert "vectors" not in metrics["stages"] and metrics["lexicon"]["de-cs"]["words"] == 3
    assert metrics["supervision"] == ("seed dictionary" if mapping == "procrustes" else "none")


def test_the_published_recipe_uses_no_lexicon(unmt):
    output = unmt.train("system.lexicon=false", *unmt.brief("pretraining", "training"))
    assert {name.split("/")[2] for name in curves(output) if "/loss/" in name} == {
        "mlm",
        "denoising",
        "back_translation",
    }
    assert "lexicon" not in unmt.metrics(output)["stages"]
    assert not load_file(output / "model" / "weights.safetensors")["allowed"].all()
    assert any("outputs are distinct" in warning for warning in unmt.metrics(output)["warnings"])


@pytest.mark.parametrize("objective", ["mlm", "clm", "mlm_tlm"])
def test_pretraining_lowers_perplexity(unmt, objective):
    options = [f"system.language_model.objective={objective}", *unmt.brief("pretraining", steps=60)]
    metrics = unmt.metrics(unmt.train("system=xlm", *options))
    assert max(metrics["held_out"].values()) < metrics["stages"]["subwords"]["pieces"] / 4
    assert metrics["supervision"] == ("parallel text (cs-de)" if objective == "mlm_tlm" else "none")


def test_xlm_unmt_starts_from_an_earlier_pretraining(unmt):
    pretrained = unmt.train("system=xlm", *unmt.brief("pretraining")) / "model"
    options = [
        f"system.pretrained={pretrained}",
        "system.training.learning_rate=1e-9",
        *unmt.brief("training", steps=1),
    ]
    output = unmt.train("system.lexicon=false", *options)
    before, after = (load_file(folder / "weights.safetensors") for folder in (pretrained, output / "model"))
    torch.testing.assert_close(
        after["decoder.0.attention.query.weight"], before["encoder.0.attention.query.weight"]
    )
    assert "xlm" not in unmt.metrics(output)["stages"]
    with pytest.raises(SystemExit, match=r"model\.width=64, but the pretrained model has 32"):
        unmt.train(*options, "model.width=64")
    with pytest.raises(SystemExit, match="is an input of this run"):
        unmt.train(*options, output=pretrained.parent)


def test_references_never_change_the_model(unmt, files):
    own = ["system=unmt", "data=text", "data.src=de", "data.tgt=cs", *unmt.brief("training")[1:]]
    own += [f"data.mono_src={files}/mono.de", f"data.mono_tgt={files}/mono.cs"]
    outputs = [unmt.train(*own), unmt.train(*own, f"data.valid={files}/test", f"data.parallel={files}/test")]
    assert len({(output / "model" / "weights.safetensors").read_bytes() for output in outputs}) == 1


def test_any_language_code_and_file_name_work(unmt, files):
    source = shutil.copy(files / "mono.de", files / "čeština, it's (1).txt")
    options = [
        "data=text",
        "data.src=no",
        "data.tgt=nan",
        f"data.mono_src={source}",
        f"data.mono_tgt={files}/mono.cs",
    ]
    output = unmt.train("system=word_by_word", *options, output=files / "výstup (2)")
    assert (output / "lexicon.no-nan.tsv").stat().st_size > 1000


def test_a_second_run_reuses_everything_and_evaluate_agrees(unmt, usmt, tmp_path):
    again = unmt.metrics(
        unmt.train("system=usmt", "system.refinement.rounds=2", "data.src=cs", "data.tgt=de")
    )
    assert all(stage["reused"] for stage in again["stages"].values())
    main(["evaluate", f"model={usmt}/model", f"cache_dir={unmt.cache}", f"output_dir={tmp_path}"])
    assert unmt.metrics(tmp_path)["test"] == again["test"] == unmt.metrics(usmt)["test"]


def test_a_sweep_gives_each_job_a_folder_and_a_wandb_run(unmt, monkeypatch, tmp_path):
    for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    options = ["system=unmt", "seed=1,2", "logger=wandb", "logger.offline=true", *unmt.brief("training")]
    sweep = unmt.train(*options, "-m")
    for job in ("0", "1"):
        (record,) = (sweep / job).glob("wandb/offline-run-*/*.wandb")
        assert b"unmt/copy_rate/de-cs" in record.read_bytes() and b"unmt/samples" in record.read_bytes()
    assert unmt.metrics(sweep / "1")["stages"]["subwords"]["reused"]
