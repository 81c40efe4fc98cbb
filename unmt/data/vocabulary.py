"""Everything that turns a language's raw sentences into piece ids and back. It travels with the model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from unmt.data.orthography import Orthography
from unmt.data.ragged import Ragged
from unmt.data.subwords import Subwords
from unmt.data.text import read_lines, write_lines


@dataclass(frozen=True)
class Vocabulary:
    subwords: Subwords
    orthographies: dict[str, Orthography]  # a language's number is its place here

    @classmethod
    def load(cls, folder: Path, only: str | None = None) -> "Vocabulary":
        """With all its languages, or `only` one, whose number is then lost."""
        languages = [only] if only else read_lines(folder / "languages.txt")
        orthographies = {
            language: Orthography.load(folder / f"orthography.{language}.json") for language in languages
        }
        return cls(Subwords.load(folder), orthographies)

    def save(self, folder: Path) -> None:
        self.subwords.save(folder)
        write_lines(folder / "languages.txt", self.languages)
        for language, orthography in self.orthographies.items():
            orthography.save(folder / f"orthography.{language}.json")

    @property
    def languages(self) -> list[str]:
        return list(self.orthographies)

    def encode(self, sentences: Iterable[str], language: str) -> Ragged:
        return self.subwords.encode(self.cased(sentence, language) for sentence in sentences)

    def cased(self, sentence: str, language: str) -> str:
        """As the model reads it. A hub model knows the capital that starts a sentence, but few whole lines of them."""
        if self.subwords.truecased or sentence.isupper():
            return self.orthographies[language].truecase(sentence)
        return sentence

    def decode(self, translations: Ragged, language: str, sources: Sequence[str]) -> list[str]:
        return list(map(self.orthographies[language].capitalize, self.subwords.decode(translations), sources))
