"""A network and the phrase-based model that it learnt from, as one translator."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from unmt.translators import folder as model_folder
from unmt.translators.base import Translator
from unmt.translators.neural import NeuralTranslator
from unmt.translators.phrase_based import PhraseBasedTranslator


@dataclass(frozen=True)
class HybridTranslator(Translator):
    neural: NeuralTranslator
    phrase_based: PhraseBasedTranslator
    rerank: bool

    @property
    def directions(self) -> list[tuple[str, str]]:
        return self.phrase_based.directions

    @classmethod
    def load(cls, folder: Path) -> Self:
        parts = NeuralTranslator.load(folder / "neural"), PhraseBasedTranslator.load(folder / "phrase_based")
        return cls(*parts, **json.loads((folder / "hybrid.json").read_bytes()))

    def save(self, folder: Path) -> None:
        model_folder.save(self.neural, folder / "neural")
        model_folder.save(self.phrase_based, folder / "phrase_based")
        (folder / "hybrid.json").write_text(json.dumps({"rerank": self.rerank}))

    def with_beam(self, beam: int) -> Self:
        return replace(self, neural=self.neural.with_beam(beam))

    def fits(self, sentence: str) -> bool:
        return self.phrase_based.fits(sentence)

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        if (src, tgt) not in self.neural.directions:
            return self.phrase_based.translate_sentences(sentences, src, tgt)
        return self.neural.translate(sentences, src, tgt)
