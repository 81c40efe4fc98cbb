"""A model folder is data: damage is named, and nothing in it is ever run."""

import ast
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import unmt
from unmt.errors import UserError
from unmt.translators import folder
from unmt.translators.pivot import PivotTranslator


@pytest.fixture
def nested(stored, tmp_path):
    legs = [unmt.load(stored(f"format1/{name}")) for name in ("neural", "phrase_based")]
    folder.save(PivotTranslator(*legs), tmp_path / "model")
    return tmp_path / "model"


def test_one_changed_bit_in_any_file_is_refused_by_name(nested):
    paths = [path for path in nested.rglob("*") if path.is_file() and path != nested / folder.INDEX]
    assert len(paths) > 10
    for path in paths:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(UserError) as refusal:
            unmt.load(nested)
        assert str(refusal.value) == f"{path} is missing or damaged"
        path.write_bytes(whole)
    assert unmt.load(nested).directions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": folder.FORMAT + 1}, "model was written by a newer unmt"),
        ({"kind": "os:system"}, "model was written by a newer unmt"),
        ({"files": 3}, r"unmt\.json is damaged"),
        ({"format": "2"}, r"unmt\.json is damaged"),
    ],
)
def test_a_newer_or_broken_index_is_refused_by_name(nested, change, message):
    index = nested / folder.INDEX
    index.write_text(json.dumps(json.loads(index.read_bytes()) | change))
    with pytest.raises(UserError, match=message):
        unmt.load(nested)


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("as_array", [True, False])
def test_a_pickle_in_place_of_an_array_is_not_run(stored, tmp_path, as_array):
    model, payload = stored("format1/phrase_based"), Toucher(tmp_path / "ran")
    for path in model.rglob("*.npy"):
        np.save(path, np.array([payload])) if as_array else path.write_bytes(pickle.dumps(payload))
    (model / folder.INDEX).write_text(json.dumps({"format": 1, "kind": "phrase_based", "files": {}}))
    with pytest.raises(UserError, match=f"{model.name} is damaged"):
        unmt.load(model)
    assert not (tmp_path / "ran").exists()


def test_no_loader_is_allowed_to_run_code():
    for path in Path(unmt.__file__).parent.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)):
            name, given = ast.unparse(call.func), {k.arg: ast.unparse(k.value) for k in call.keywords}
            assert given.get("allow_pickle", "False") == given.get("trust_remote_code", "False") == "False", (
                path
            )
            assert name != "torch.load" or given.get("weights_only") == "True", path
            assert name not in ("eval", "exec", "pickle.load", "yaml.load"), path
            # These two unpickle work that the job's own parent process hands them.
            assert name != "pickle.loads" or path.name in ("worker.py", "processes.py"), path


def test_a_saved_network_need_not_find_out_again_what_it_copies(stored, tmp_path):
    old = unmt.load(stored("format1/neural"))
    folder.save(old, tmp_path)
    found = unmt.load(tmp_path).copying("de", "cs").found
    assert len(found) == 3 and found == old.copying("de", "cs").found
