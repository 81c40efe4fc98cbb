"""A network and the phrase-based model that it learnt from, as one translator.

The phrase-based model works alone on a direction that the network lacks or is not trusted with, and on a
sentence too long for it.
"""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from unmt.translators import folder as model_folder
from unmt.translators.base import Translator
from unmt.translators.neural import NeuralTranslator
from unmt.translators.phrase_based import PhraseBasedTranslator
from unmt.translators.reranking import rerank


@dataclass(frozen=True)
class HybridTranslator(Translator):
    neural: NeuralTranslator
    phrase_based: PhraseBasedTranslator
    trust: dict[str, float] | None  # in the network, by source language; None takes its output as it is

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
        (folder / "hybrid.json").write_text(json.dumps({"trust": self.trust}))

    def with_beam(self, beam: int) -> Self:
        return replace(
            self, neural=self.neural.with_beam(beam), phrase_based=self.phrase_based.with_beam(beam)
        )

    def fits(self, sentence: str) -> bool:
        return self.phrase_based.fits(sentence)

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        if (src, tgt) in self.neural.directions and self.trust is None:
            return self.neural.translate(sentences, src, tgt)
        trust = (self.trust or {}).get(src, 0)
        short = list(filter(self.neural.fits, sentences)) if trust else []
        choose = partial(rerank, self.neural, self.phrase_based, trust, src=src, tgt=tgt)
        chosen = self.neural.keepers[src, tgt].translate(choose, short) if short else []
        found = dict(zip(short, chosen, strict=True))
        if rest := [sentence for sentence in sentences if sentence not in found]:
            found.update(zip(rest, self.phrase_based.translate_sentences(rest, src, tgt), strict=True))
        return [found[sentence] for sentence in sentences]
