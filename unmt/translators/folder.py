"""The model folder: self-contained, movable, versioned and free of pickles."""

import json
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from unmt.errors import UserError
from unmt.translators.base import Translator

FORMAT = 2
INDEX = "unmt.json"
KINDS = {  # imported on demand, so that a phrase-based model never loads torch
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
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    (folder / INDEX).write_text(json.dumps({"format": FORMAT, "kind": kind, "files": sizes}, indent=2))


def kind_of(folder: Path) -> str:
    """What a folder holds, once it is known to be whole and in a format that this version reads."""
    if not folder.exists():
        raise UserError(f"{folder} not found")
    if not (folder / INDEX).is_file():
        hint = f"; did you mean {folder / 'model'}?" if (folder / "model" / INDEX).is_file() else ""
        raise UserError(f"{folder} is not a model folder: it has no {INDEX}{hint}")
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > FORMAT or index["kind"] not in KINDS:
            raise UserError(f"{folder} was written by a newer unmt (format {index['format']}); upgrade unmt")
        for name, size in index["files"].items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise UserError(f"{folder / name} is missing or damaged")
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{folder / INDEX} is damaged") from None
    return index["kind"]


def supervision_of(folder: Path) -> list[str]:
    """What a model learnt from besides monolingual text."""
    return json.loads((folder / INDEX).read_bytes()).get("supervision", [])


def record_supervision(folder: Path, supervision: list[str]) -> None:
    index = json.loads((folder / INDEX).read_bytes()) | {"supervision": supervision}
    (folder / INDEX).write_text(json.dumps(index, indent=2))


def load(folder: str | Path) -> Translator:
    """Open a model folder, the `model/` of a training run."""
    folder = Path(folder)
    kind = kind_of(folder)
    if kind == "language_model":
        raise UserError(
            f"{folder} is a pretrained language model, which cannot translate; train from it with system.pretrained"
        )
    return resolve_name(KINDS[kind]).load(folder)
