"""One direction of a network as `unmt export` wrote it, run by CTranslate2 and with no need of torch.

Text is handled as for the source model. The guards are cheaper where that model cannot be matched anyway:
made-up words are mended after the search, and a quantised model does not translate again when it loses a stand-in.
"""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Self

from unmt.data.subwords import SentencePieces
from unmt.data.vocabulary import Vocabulary
from unmt.extras import require
from unmt.guards.copying import Copying
from unmt.guards.keeping import Keeper
from unmt.guards.mending import REMEMBERED, Mender
from unmt.guards.speller import Speller
from unmt.translators.base import Translator
from unmt.translators.folder import INDEX

FILE = "exported.json"


@dataclass(frozen=True)
class Settings:
    src: str
    tgt: str
    quantization: str
    longest: int  # this and the next as in `NeuralTranslator`
    faithful: bool
    copied: dict[str, list[str]] = field(default_factory=dict)  # `Copying.found`

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=2))


class Runtime:
    """What is loaded or remembered once, whatever the beam."""

    def __init__(self, folder: Path) -> None:
        require("ctranslate2", f"{folder}, an exported model,")
        from unmt.translators.engine import Engine

        self.engine = Engine(folder)
        self.settings = Settings(**json.loads((folder / FILE).read_bytes()))
        self.vocabulary = Vocabulary.load(folder)
        assert isinstance(self.vocabulary.subwords, SentencePieces)
        self.subwords = self.vocabulary.subwords
        self.exact = self.settings.quantization == "float32"
        source, target = self.vocabulary.orthographies.values()
        self.keeper, self.mender = Keeper(source, target, hasty=not self.exact), Mender(target.forms)
        # No piece spans a space, so a word needs splitting only once.
        self.split_word: Callable[[str], list[str]] = lru_cache(REMEMBERED)(self.subwords.split)

    def split(self, sentence: str) -> list[str]:
        return list(chain.from_iterable(map(self.split_word, sentence.split())))

    @cached_property
    def speller(self) -> Speller:
        return Speller.of(self.subwords.texts, self.keeper.target.forms)


@dataclass(frozen=True)
class ExportedTranslator(Translator):
    runtime: Runtime
    beam: int = 5

    @property
    def directions(self) -> list[tuple[str, str]]:
        return [(self.runtime.settings.src, self.runtime.settings.tgt)]

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Runtime(folder.absolute()))

    def save(self, folder: Path) -> None:
        ignore = shutil.ignore_patterns(INDEX)
        shutil.copytree(self.runtime.engine.folder, folder, ignore=ignore, dirs_exist_ok=True)

    def with_beam(self, beam: int) -> Self:
        return replace(self, beam=beam)

    def fits(self, sentence: str) -> bool:
        return sum(map(len, map(self.runtime.split_word, sentence.split()))) <= self.runtime.settings.longest

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        keeper, faithful = self.runtime.keeper, self.runtime.settings.faithful
        found = keeper.translate(self._best, sentences, self.copying()) if faithful else self._best(sentences)
        return list(map(keeper.target.write_digits, found))

    def copying(self) -> Copying:
        keeper = self.runtime.keeper
        return Copying(keeper.source, keeper.target, self.with_beam(1)._best, self.runtime.settings.copied)

    def _best(self, sentences: list[str]) -> list[str]:
        runtime, engine, join = self.runtime, self.runtime.engine, self.runtime.subwords.join
        sources = [runtime.split(runtime.vocabulary.cased(line, runtime.settings.src)) for line in sentences]
        if not runtime.settings.faithful:
            texts = {row: join(found[0]) for row, found in engine.search(sources, self.beam, keep=1)}
        elif runtime.exact and self.beam == 1:
            speller = runtime.speller.for_sources(sentences)
            outputs = engine.spelt_greedily(sources, speller, runtime.subwords.names)
            texts = dict(enumerate(map(join, outputs)))
        else:
            beams = engine.search(sources, self.beam, keep=self.beam)
            texts = {row: runtime.mender.choose(map(join, found), sentences[row]) for row, found in beams}
        return [runtime.keeper.target.capitalize(texts[row], line) for row, line in enumerate(sentences)]
