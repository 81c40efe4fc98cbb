"""Phrase-based and word-by-word models as translators of raw text."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from unmt.data.orthography import Orthography
from unmt.data.words import lower_tokens
from unmt.smt.decoder import Search, decode
from unmt.smt.model import PhraseModel, load_models, save_models
from unmt.translators.base import Translator

MAX_TOKENS = 250  # the search takes any length, but its memory grows with it


@dataclass(frozen=True, eq=False)
class PhraseBasedTranslator(Translator):
    """Numbers and addresses are always copied, and so is any word that the phrase table lacks."""

    models: dict[tuple[str, str], PhraseModel]
    orthographies: dict[str, Orthography]
    search: Search = field(default_factory=Search)

    @property
    def directions(self) -> list[tuple[str, str]]:
        return list(self.models)

    @classmethod
    def load(cls, folder: Path) -> Self:
        header = json.loads((folder / "phrase_based.json").read_bytes())
        models = load_models(folder)
        return cls(
            {(src, tgt): models[str(i)] for i, (src, tgt) in enumerate(header["directions"])},
            {
                lang: Orthography.load(folder / f"orthography{i}.json")
                for i, lang in enumerate(header["languages"])
            },
            Search(**header["search"]),
        )

    def save(self, folder: Path) -> None:
        save_models({str(i): model for i, model in enumerate(self.models.values())}, folder)
        for i, orthography in enumerate(self.orthographies.values()):
            orthography.save(folder / f"orthography{i}.json")
        header = {
            "directions": self.directions,
            "languages": list(self.orthographies),
            "search": asdict(self.search),
        }
        (folder / "phrase_based.json").write_text(json.dumps(header, indent=2), encoding="utf-8")

    def with_beam(self, beam: int) -> Self:
        return replace(self, search=replace(self.search, beam=beam))

    def fits(self, sentence: str) -> bool:
        return len(sentence) <= MAX_TOKENS or len(lower_tokens(sentence)) <= MAX_TOKENS

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        """A sentence with no letters stays as it is, as does one of which the model would leave no word."""
        tokens = [lower_tokens(sentence) if _has_letters(sentence) else [] for sentence in sentences]
        outputs = decode(self.models[src, tgt], tokens, self.search, keep_literals=True).best_tokens()
        return [
            self.orthographies[tgt].write(output, sentence) if _has_letters("".join(output)) else sentence
            for output, sentence in zip(outputs, sentences, strict=True)
        ]


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
