import json
import os
import subprocess
import sys
from dataclasses import replace

import ctranslate2
import numpy as np
import pytest
import torch

import unmt
from benchmarks.direct import Direct
from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.data.ragged import Ragged
from unmt.data.subwords import END
from unmt.guards.speller import RUN
from unmt.models.architecture import Architecture
from unmt.models.seq2seq import log_probabilities
from unmt.models.transformer import Transformer
from unmt.translators import folder
from unmt.translators.conversion import convert
from unmt.translators.network import Network

TEXT = generate(30, 5)
ODD = [
    "Der Mann sieht McAllister und Rosa Vogel um 12:30 auf www.a.example/B 😀.",
    "Zwölf Quastenflosser ▁ bestaunen 3 Bücher.",
    ", ".join(TEXT["de"][:12]).replace(".", ""),
    "",
]
KEPT = ("McAllister", "12:30", "www.a.example/B", "😀")


def export(model, output, *options):
    main(["export", str(model), str(output), "--format", "ctranslate2", *options])
    return output


@pytest.fixture(scope="module")
def source(stored):
    return stored("format1/neural")


@pytest.fixture(scope="module")
def float32(source, tmp_path_factory):
    return export(source, tmp_path_factory.mktemp("float32"))


@pytest.fixture(scope="module")
def int8(source, tmp_path_factory):
    return export(source, tmp_path_factory.mktemp("int8"), "--quantization", "int8", "--from", "de")


@pytest.mark.parametrize(("pre_norm", "shared"), [(True, True), (False, False)])
def test_ctranslate2_gives_our_probabilities(tmp_path, pre_norm, shared):
    torch.manual_seed(0)
    shape = Architecture(16, 2, 32, 2, 3, pre_norm, norm_epsilon=1e-2, shared_embeddings=shared)
    model = Transformer(shape, 24, 3).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    model.allowed[2] = torch.isin(torch.arange(24), torch.tensor([END, 7, 8, 9, 20]))
    names = ["<unk>", "<s>", "</s>", *map(str, range(3, 24))]
    before = {name: value.clone() for name, value in model.state_dict().items()}
    convert(model, names, 1, 2, "int8")
    assert all(torch.equal(value, before[name]) for name, value in model.state_dict().items())

    convert(model, names, 1, 2, "float32").save(str(tmp_path))
    sources, targets = [[4, 5, 23], [11]], [[7, 20], [9, 9, 8, 7]]
    named = ([[names[piece] for piece in row] for row in rows] for rows in (sources, targets))
    theirs = [sum(row.log_probs) for row in ctranslate2.Translator(str(tmp_path)).score_batch(*named)]
    ours = log_probabilities(model, Ragged.from_rows(sources), 1, Ragged.from_rows(targets), 2)
    np.testing.assert_allclose(theirs, ours, atol=1e-3)


@pytest.mark.parametrize(("src", "tgt"), [("de", "cs"), ("cs", "de")])
def test_greedy_output_in_float32_is_that_of_the_source_with_its_guards(source, float32, src, tgt):
    ours, exported = (unmt.load(path).with_beam(1) for path in (source, float32))
    lines = TEXT[src] + ODD
    expected = ours.translate(lines, src, tgt)
    assert exported.translate(lines, src, tgt) == expected
    assert replace(ours, faithful=False).translate(lines, src, tgt) != expected


def test_a_model_without_guards_has_none_when_exported(source, tmp_path):
    ours = replace(unmt.load(source), faithful=False, beam=1)
    folder.save(ours, tmp_path / "model")
    exported = unmt.load(export(tmp_path / "model", tmp_path / "out", "--to", "cs")).with_beam(1)
    assert exported.translate(ODD, "de", "cs") == ours.translate(ODD, "de", "cs")


@pytest.mark.parametrize("beam", [1, 5])
def test_int8_keeps_names_and_numbers_and_makes_up_no_word(source, int8, beam):
    model, lines = unmt.load(int8).with_beam(beam), ODD + TEXT["de"][:10]
    outputs = model.translate(lines, "de", "cs")
    assert all(part in outputs[0] for part in KEPT)
    known = " ".join(unmt.load(source).network.vocabulary.orthographies["cs"].forms)
    for line, output in zip(lines, outputs, strict=True):
        assert set(RUN.findall(output.lower())) <= set(RUN.findall(f"{known} {line.lower()}"))
    assert outputs == [model.translate(line, "de", "cs") for line in lines]


def test_plain_ctranslate2_and_sentencepiece_translate_raw_text(source, float32):
    texts = Direct(str(float32 / "de-cs")).translate(TEXT["de"], beam=1, batch=64, limit=40)
    expected = replace(unmt.load(source), faithful=False, beam=1).translate(TEXT["de"], "de", "cs")
    assert np.mean(np.equal(texts, expected)) > 0.9  # but for lines that we split, or cut short


def test_translating_imports_neither_torch_nor_lightning(int8, stored):
    script = (
        "import sys; from unmt.cli.main import main; main(['translate', sys.argv[1], '--from', 'de']);"
        "sys.exit(str({'torch', 'pytorch_lightning', 'transformers', 'hydra'} & set(sys.modules) or '') or 0)"
    )
    for model in (int8, stored("format1/phrase_based")):
        output = subprocess.check_output([sys.executable, "-c", script, model], input=ODD[0].encode())
        assert KEPT[0] in output.decode()


def test_an_exported_model_can_be_saved_and_its_directions_stand_alone(float32, tmp_path):
    expected = unmt.load(float32).translate(TEXT["de"][:3], "de", "cs")
    for path in (float32, float32 / "de-cs"):
        folder.save(unmt.load(path), tmp_path / path.name)
        assert unmt.load(tmp_path / path.name).translate(TEXT["de"][:3], "de", "cs") == expected


def test_a_pivot_is_exported_leg_by_leg_with_its_supervision(stored, tmp_path):
    pivot = stored("format2/pivot")
    folder.record_supervision(pivot, ["parallel text"])
    exported = export(pivot, tmp_path / "out")
    ours, theirs = (unmt.load(path).with_beam(1) for path in (pivot, exported))
    assert set(theirs.directions) == set(ours.directions)
    assert theirs.translate(TEXT["de"][:5], "de", "cs") == ours.translate(TEXT["de"][:5], "de", "cs")
    assert {json.loads(path.read_bytes())["supervision"][0] for path in exported.rglob(folder.INDEX)} == {
        "parallel text"
    }


def test_a_hybrid_gives_its_network_where_it_trusts_it_and_says_so(stored, tmp_path, capsys):
    folder.save(
        replace(unmt.load(stored("format2/hybrid")), trust={"de": 0.5, "cs": 0.0}), tmp_path / "model"
    )
    assert unmt.load(export(tmp_path / "model", tmp_path / "out")).directions == [("de", "cs")]
    warnings = capsys.readouterr().err
    assert "only the hybrid's network" in warnings and "cs to de is left out" in warnings
    with pytest.raises(SystemExit, match="does not use its network for cs to de"):
        export(tmp_path / "model", tmp_path / "other", "--from", "cs")


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(source, stored, int8, tmp_path):
    ours = unmt.load(source)
    shape = replace(ours.network.model.shape, bert=True)
    folder.save(replace(ours, network=Network.create(shape, ours.network.vocabulary)), tmp_path / "bert")
    (tmp_path / "empty").mkdir()
    for model, message in [
        (stored("format2/gru"), "is a GRU"),
        (tmp_path / "bert", "hub encoder"),
        (stored("format1/phrase_based"), "--format moses"),
        (int8, "exported already"),
    ]:
        for output in ("empty", "new"):
            with pytest.raises(SystemExit, match=message):
                export(model, tmp_path / output)
    assert not (tmp_path / "new").exists() and not any((tmp_path / "empty").iterdir())


def test_nothing_is_overwritten(source):
    before = {path: path.read_bytes() for path in source.iterdir()}
    for output in (source, source / "languages.txt"):
        with pytest.raises(SystemExit, match="is not an empty folder"):
            export(source, output)
    assert {path: path.read_bytes() for path in source.iterdir()} == before


def test_a_missing_ctranslate2_names_its_install_command(source, int8, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(SystemExit, match="pip install ctranslate2"):
        export(source, tmp_path / "out")
    with pytest.raises(unmt.UserError, match="pip install ctranslate2"):
        unmt.load(int8)


def test_avx512_is_asked_for_only_while_loading_and_a_build_may_refuse_it(int8, monkeypatch):
    def without_avx512(*arguments, **options):
        asked.append(os.environ.get("CT2_FORCE_CPU_ISA"))
        if asked[-1]:
            raise ValueError("This CTranslate2 binary was not compiled with AVX512 support")
        return real(*arguments, **options)

    asked, real, wanted = [], ctranslate2.Translator, unmt.load(int8).translate(TEXT["de"], "de", "cs")
    monkeypatch.delenv("CT2_FORCE_CPU_ISA", raising=False)
    monkeypatch.setattr("numpy.show_config", lambda mode: {"SIMD Extensions": {"found": ["X86_V4"]}})
    monkeypatch.setattr("ctranslate2.Translator", without_avx512)
    assert unmt.load(int8).translate(TEXT["de"], "de", "cs") == wanted
    assert asked == ["AVX512", None]
