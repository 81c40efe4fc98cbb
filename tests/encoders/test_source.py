import json
import shutil

import huggingface_hub
import pytest
from huggingface_hub import errors
from safetensors.numpy import load_file, save_file

from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.pipeline.cache import digest_of
from unmt.pipeline.stage import describe


@pytest.fixture
def copy(tiny_hub, tmp_path):
    return shutil.copytree(tiny_hub("bert"), tmp_path / "copy")


@pytest.fixture
def mock_hub(monkeypatch, copy, tmp_path):
    """Serves `copy` as org/tiny, and gives the folder that downloads go to."""
    snapshot = tmp_path / "snapshot"

    def download(name, allow_patterns, **_):
        if name != "org/tiny":
            raise errors.LocalEntryNotFoundError("a long\nstory") from ConnectionError("no route\nto host")
        snapshot.mkdir(exist_ok=True)
        for path in (path for pattern in allow_patterns for path in copy.glob(pattern)):
            shutil.copy(path, snapshot)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return snapshot


def find(name):
    return EncoderSource.find(str(name), "model")


def edit_config(folder, **values):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | values))


def test_a_name_brings_no_code_and_no_pickle(mock_hub, copy):
    (copy / "pytorch_model.bin").touch()
    (copy / "modeling.py").touch()
    source = find("org/tiny")
    assert not {".bin", ".py"} & {path.suffix for path in mock_hub.iterdir()}
    assert source.load().depth == 3 and source.supervision == "outside pretraining (org/tiny)"


def test_a_model_of_another_kind_is_refused_before_its_weights_come(mock_hub, copy):
    edit_config(copy, model_type="gpt2")
    with pytest.raises(UserError, match="org/tiny is a gpt2 model"):
        find("org/tiny")
    assert [path.name for path in mock_hub.iterdir()] == ["config.json"]


def test_a_failed_download_is_one_line(mock_hub):
    with pytest.raises(UserError, match=r"^model: org/other is not a folder, and the hub .*: no route$"):
        find("org/other")


@pytest.mark.parametrize("name", ["/absent/model", "./absent", "runs/first/model", "copy/absent"])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, mock_hub, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=r"not found$"):
        find(name)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["model.safetensors"], "pickled weights are never read"),
        (["tokenizer.json", "vocab.txt"], "has no tokenizer"),
        (["config.json"], "not a model folder"),
    ],
)
def test_missing_files(copy, files, message):
    for name in files:
        (copy / name).unlink()
    with pytest.raises(UserError, match=message):
        find(copy)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_file_is_one_line(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:200])
    with pytest.raises(UserError, match=r"copy[^\n]*$"):
        find(copy).load()


def test_missing_weights_are_not_made_up(copy):
    weights = load_file(copy / "model.safetensors")
    save_file(
        {key: value for key, value in weights.items() if "layer.2" not in key}, copy / "model.safetensors"
    )
    with pytest.raises(UserError, match="16 weights are missing"):
        find(copy).load()


def test_code_in_a_folder_is_not_run(copy):
    (copy / "custom.py").write_text("raise AssertionError('it ran')")
    edit_config(copy, auto_map={"AutoConfig": "custom.Config", "AutoModel": "custom.Model"})
    assert find(copy).load().depth == 3


def test_the_cache_key_follows_the_content_and_not_the_name(copy, tiny_hub):
    original = describe(find(tiny_hub("bert")), digest_of)
    assert describe(find(copy), digest_of) == original
    edit_config(copy, layer_norm_eps=0.1)
    assert describe(find(copy), digest_of) != original
