import pytest

from unmt.cli.main import main

PREPARATION = {"DemoText", "Monolingual", "Words", "MappedLexicons", "CooccurrenceLexicons"}
OWN = "data=text data.src=de data.tgt=cs data.mono_tgt=mono.cs"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{OWN} data.mono_src=gone.txt", r"data\.mono_src: gone\.txt not found"),
        (f"{OWN} data.mono_src=empty", "empty has no sentences"),
        (f"{OWN} data.mono_src=test.de", r"test\.de has only 50 distinct sentences"),
        (f"{OWN} data.mono_src=latin1", r"latin1, line 2: .* not UTF-8.* data\.encoding"),
        (f"{OWN} data.mono_src=mono.de data.encoding=nonsense", r"data\.encoding=nonsense: unknown"),
        (f"{OWN} data.mono_src=endless", "endless, line 1: over 1,000,000 characters"),
        (f"{OWN} data.mono_src=mono.de data.test=short", r"short\.cs has 1 lines but short\.de has 2"),
        (f"{OWN} data.mono_src=mono.de data.valid=gone", r"data\.valid: gone\.cs not found"),
        (f"{OWN} data.mono_src=mono.de system=smt", r"needs data\.parallel"),
        (
            f"{OWN} data.mono_src=mono.de system=xlm system.language_model.objective=mlm_tlm",
            r"data\.parallel",
        ),
        (
            f"{OWN} data.mono_src=mono.de mapping=muse data.vectors_src=latin1 data.vectors_tgt=latin1",
            "latin1",
        ),
        (f"{OWN} data.mono_src=mono.de mapping.min_quality=2", "no mapping between the languages was found"),
        (OWN, r"no monolingual de text"),
        ("data=text", r"data\.src"),
        ("data.src=fr", r"data\.src=fr: this corpus has cs, de, en"),
        ("data=multi30k data.tgt=de", "both de"),
        ("data.src=../x", r"data\.src=\.\./x"),
        ("system=nmt", "unknown system=nmt; choose from .*xlm_unmt"),
        ("system.training.stepz=3", r"unknown option system\.training\.stepz"),
        ("+system.training.stepz=3", r"unknown option system\.training\.stepz"),
        ("sed=3", "unknown option sed"),
        ("system.training.steps=0", r"system\.training\.steps=0: .*greater than or equal to 1"),
        ("system.objectives.word_drop=lots", r"system\.objectives\.word_drop=lots"),
        ("system=usmt system.refinement.distortion_limit=70", r"system\.refinement\.distortion_limit=70"),
        ("model.width=100", r"model\.width=100"),
        ("system.pretrained=.", "not a model folder"),
        ("trainer.accelerator=gpu trainer.devices=99", r"trainer\.devices=99"),
        ("trainer.num_nodes=2", "torchrun"),
    ],
)
def test_bad_input_gets_one_line_before_anything_is_trained_or_written(
    files, monkeypatch, capsys, options, message
):
    monkeypatch.chdir(files)
    contents = {"empty": b"\n \n", "latin1": b"ok\nGr\xf6\xdfe\n", "short.de": b"a\nb\n", "short.cs": b"a\n"}
    contents["endless"] = b"word " * 300_000
    for name, content in contents.items():
        (files / name).write_bytes(content)
    (files / "out").mkdir()
    (files / "out" / "metrics.json").write_text("earlier")
    small = [] if "data=" in options else ["data.sentences=200"]
    with pytest.raises(SystemExit, match=message) as stop:
        main(["train", *options.split(), *small, "output_dir=out", "cache_dir=cache"])
    assert "\n" not in str(stop.value) and "error" not in capsys.readouterr().err.lower()
    assert [(path.name, path.read_text()) for path in (files / "out").iterdir()] == [
        ("metrics.json", "earlier")
    ]
    assert {path.name.split("-")[0] for path in files.glob("cache/*")} <= PREPARATION


def test_a_users_own_model_folder_is_not_replaced(unmt, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "thesis.tex").write_text("mine")
    with pytest.raises(SystemExit, match=r"thesis\.tex is not part of a model"):
        unmt.train(output=tmp_path)
    assert (tmp_path / "model" / "thesis.tex").read_text() == "mine"
