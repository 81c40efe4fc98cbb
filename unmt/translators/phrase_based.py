"""Phrase-based and word-by-word models as translators of raw text."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from unmt.data.orthography import Orthography
from unmt.data.words import has_words, lower, tokenize
from unmt.guards.names import tokens_to_copy
from unmt.smt.decoder import Search, decode
from unmt.smt.model import PhraseModel, load_models, save_models
from unmt.translators.base import Translator

MAX_TOKENS = 250  # the search takes any length, but its memory grows with it
_COPY = "\0"  # no text holds it, so a token with this prefix is unknown to the model, and passes through


@dataclass(frozen=True, eq=False)
class PhraseBasedTranslator(Translator):
    """Names, numbers and addresses are copied, and so is any word that the phrase table lacks."""

    models: dict[tuple[str, str], PhraseModel]
    orthographies: dict[str, Orthography]
    search: Search = field(default_factory=Search)

    overlap = 2  # one is tokenised or written, under the GIL, while the other is decoded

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
        return len(sentence) <= MAX_TOKENS or len(tokenize(sentence)) <= MAX_TOKENS

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        return [found[0][0] for found in self.candidates(sentences, src, tgt, keep=1)]

    def candidates(
        self, sentences: list[str], src: str, tgt: str, keep: int
    ) -> list[list[tuple[str, float]]]:
        """Up to `keep` translations of each sentence with their scores, best first.

        A sentence of which the model would leave no word stays as it is.
        """
        inputs = [self._tokens(sentence, src, tgt) for sentence in sentences]
        found = decode(self.models[src, tgt], inputs, self.search, keep, keep_literals=True)

        def written(hypothesis: int, source: str) -> str:
            tokens = [token.removeprefix(_COPY) for token in found.text(hypothesis)]
            return text if has_words(text := self.orthographies[tgt].write(tokens, source)) else source

        return [
            [(written(hypothesis, sentence), found.scores[hypothesis]) for hypothesis in found.hypotheses(i)]
            for i, sentence in enumerate(sentences)
        ]

    def _tokens(self, sentence: str, src: str, tgt: str) -> list[str]:
        tokens = tokenize(sentence)
        copied = tokens_to_copy(tokens, self.orthographies[src], self.orthographies[tgt])
        return [_COPY + token if copy else lower(token) for token, copy in zip(tokens, copied, strict=True)]
