"""The model folder: self-contained, movable, versioned and free of pickles."""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

import xxhash

from unmt.errors import UserError, first_line
from unmt.translators.base import Translator

FORMAT = 3
INDEX = "unmt.json"
WEIGHTS = "weights.safetensors"  # of any network
KINDS = {  # imported on demand, so that a phrase-based model never loads torch
    "classifier": "unmt.translators.classifier:Classifier",
    "ctranslate2": "unmt.translators.exported:ExportedTranslator",
    "directions": "unmt.translators.directions:Directions",
    "hybrid": "unmt.translators.hybrid:HybridTranslator",
    "language_model": "unmt.translators.network:Network",
    "neural": "unmt.translators.neural:NeuralTranslator",
    "phrase_based": "unmt.translators.phrase_based:PhraseBasedTranslator",
    "pivot": "unmt.translators.pivot:PivotTranslator",
}


class Savable(Protocol):
    def save(self, folder: Path) -> None: ...


def save(model: Savable, folder: Path) -> None:
    """Write a model into an empty folder."""
    kind = {name: kind for kind, name in KINDS.items()}[f"{type(model).__module__}:{type(model).__name__}"]
    folder.mkdir(parents=True, exist_ok=True)
    model.save(folder)
    write_index(folder, kind)


def write_index(folder: Path, kind: str) -> None:
    """The last step in writing a model: without it, the folder does not load."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in files}
    index = {
        "format": FORMAT,
        "kind": kind,
        "files": {name: path.stat().st_size for name, path in named.items()},
        "xxh3": {name: _checksum(path) for name, path in named.items()},
    }
    (folder / INDEX).write_text(json.dumps(index, indent=2))


def _checksum(path: Path) -> str:
    """Against accidents, not forgery: it must take less time than loading does."""
    state = xxhash.xxh3_64()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            state.update(block)
    return state.hexdigest()


def read_index(folder: Path) -> dict[str, Any]:
    """Of a model folder in a format that this version reads. The files that it lists are not checked."""
    if not folder.exists():
        raise UserError(f"{folder} not found")
    if not (folder / INDEX).is_file():
        hint = f"; did you mean {folder / 'model'}?" if (folder / "model" / INDEX).is_file() else ""
        raise UserError(f"{folder} is not a model folder: it has no {INDEX}{hint}")
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > FORMAT or index["kind"] not in KINDS:
            raise UserError(f"{folder} was written by a newer unmt (format {index['format']}); upgrade unmt")
        return index | {"files": dict(index["files"]), "xxh3": dict(index.get("xxh3", {}))}
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / INDEX} is damaged") from None


def kind_of(folder: Path) -> str:
    """What a folder holds, once it is known to be whole. The index also lists the files of nested models."""
    index = read_index(folder)
    for name, size in index["files"].items():
        path, checksum = folder / name, index["xxh3"].get(name)  # format 1 has sizes only
        if not path.is_file() or path.stat().st_size != size or (checksum and checksum != _checksum(path)):
            raise UserError(f"{path} is missing or damaged")
    return index["kind"]


def supervision_of(folder: Path) -> list[str]:
    """What a model learnt from besides monolingual text."""
    return read_index(folder).get("supervision", [])


def supervision_label(folder: Path) -> str:
    return ", ".join(supervision_of(folder)) or "none"


def record_supervision(folder: Path, supervision: list[str]) -> None:
    """In nested models too, as each can be used on its own."""
    index = read_index(folder)
    index["supervision"] = supervision
    for nested in folder.glob(f"*/{INDEX}"):
        record_supervision(nested.parent, supervision)
    for nested in folder.glob(f"*/**/{INDEX}"):
        name = nested.relative_to(folder).as_posix()
        index["files"][name], index["xxh3"][name] = nested.stat().st_size, _checksum(nested)
    (folder / INDEX).write_text(json.dumps(index, indent=2))


def load(folder: str | Path) -> Translator:
    """Open a model folder, the `model/` of a training run."""
    folder = Path(folder)
    kind = kind_of(folder)
    if kind == "language_model":
        raise UserError(
            f"{folder} is a pretrained language model, which cannot translate; train from it with system.pretrained"
        )
    if kind == "classifier":
        raise UserError(f"{folder} is a classifier, which cannot translate; use unmt classify")
    return load_unchecked(folder)


def load_unchecked(folder: Path) -> Translator:
    """Without the checksums, as for a nested model, whose files were checked with those of the folder around it."""
    kind = read_index(folder)["kind"]
    try:
        return resolve_name(KINDS[kind]).load(folder)
    except (ValueError, KeyError, TypeError) as error:  # with no checksum to show it, or a matching one
        raise UserError(f"{folder} is damaged: {first_line(error)}") from error
