"""One model folder per direction, as one translator. Each is loaded when it is first used."""

import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from unmt.translators.base import Translator
from unmt.translators.folder import load_unchecked

FILE = "directions.json"


def subfolder(folder: Path, src: str, tgt: str) -> Path:
    return folder / f"{src}-{tgt}"


@dataclass(frozen=True)
class Directions(Translator):
    folder: Path
    pairs: list[tuple[str, str]]
    beam: int | None = None  # None leaves each model its own
    _loaded: dict[tuple[str, str], Translator] = field(default_factory=dict, repr=False)

    @property
    def directions(self) -> list[tuple[str, str]]:
        return self.pairs

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(folder.absolute(), [(src, tgt) for src, tgt in json.loads((folder / FILE).read_bytes())])

    def save(self, folder: Path) -> None:
        shutil.copy(self.folder / FILE, folder)
        for pair in self.pairs:
            shutil.copytree(subfolder(self.folder, *pair), subfolder(folder, *pair))

    def with_beam(self, beam: int) -> Self:
        return replace(self, beam=beam)

    def fits(self, sentence: str) -> bool:
        return True  # the direction's own model splits what is too long for it

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        return self.translate_lines(sentences, src, tgt)

    def translate_lines(self, lines: list[str], src: str, tgt: str) -> list[str]:
        if (src, tgt) not in self._loaded:
            self._loaded[src, tgt] = load_unchecked(subfolder(self.folder, src, tgt))
        model = self._loaded[src, tgt]
        return (model.with_beam(self.beam) if self.beam else model).translate_lines(lines, src, tgt)
