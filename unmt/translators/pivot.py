"""Two translators that share a language, run in series."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from unmt.translators import folder as model_folder
from unmt.translators.base import Translator

LEGS = ("first", "second")  # subfolders, each a model folder of its own


@dataclass(frozen=True)
class PivotTranslator(Translator):
    first: Translator
    second: Translator

    @property
    def routes(self) -> dict[tuple[str, str], list[tuple[Translator, str, str]]]:
        """Each direction's steps: two through the pivot, or one to or from it."""
        steps = [(leg, src, tgt) for leg in (self.first, self.second) for src, tgt in leg.directions]
        through = {(a[1], b[2]): [a, b] for a in steps for b in steps if a[2] == b[1] and a[1] != b[2]}
        return through | {step[1:]: [step] for step in steps}

    @property
    def directions(self) -> list[tuple[str, str]]:
        return list(self.routes)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(model_folder.load_unchecked(folder / name) for name in LEGS))

    def save(self, folder: Path) -> None:
        for name in LEGS:
            model_folder.save(getattr(self, name), folder / name)

    def with_beam(self, beam: int) -> Self:
        return replace(self, first=self.first.with_beam(beam), second=self.second.with_beam(beam))

    def fits(self, sentence: str) -> bool:
        return True  # each leg splits what is too long for it

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        for leg, source, target in self.routes[src, tgt]:
            sentences = leg.translate(sentences, source, target)
        return sentences
