"""Where a job's files come from: the choices of `data=`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import StringConstraints

from unmt.corpora import demo
from unmt.corpora.downloads import Download, data_folder
from unmt.corpora.files import ENCODING_OPTION, Corpora, Files, find_aligned
from unmt.corpora.sgml import find_sgml
from unmt.data.text import Encoding, plain_name
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.pipeline.cache import Cache
from unmt.stages.files import DemoText, DisjointHalves, Utf8Copy
from unmt.stages.wmt import SgmlText

Language = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$")]

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"
MULTI30K_SHA256 = {
    "test_2016_flickr.cs.gz": "200a4a74cc9560f051924abb9803be008d1908d77f747e9141aeb86dfd2797f1",
    "test_2016_flickr.de.gz": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    "test_2016_flickr.en.gz": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    "train.cs.gz": "a65adb8b32e3bc664f21ecba7a6e7f6950fd1f405e135f7c312faabdb6255077",
    "train.de.gz": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    "val.cs.gz": "b63226e05c4bd5dd6a42897d74b86a1b9d2c31498252c572b1ea7f7996927fcc",
    "val.de.gz": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
}


@dataclass(frozen=True)
class Source(ABC):
    src: Language
    tgt: Language
    pivot: Language | None = None  # for system=pivot; a corpus of three languages knows its own
    vectors_src: Path | None = None  # word2vec text files, mapped instead of vectors trained here
    vectors_tgt: Path | None = None
    dictionary: Path | None = None  # src-tgt word pairs, only ever used to score the finished lexicon

    available: ClassVar[tuple[str, ...]] = ()  # empty: any language

    def __post_init__(self) -> None:
        if self.src == self.tgt:
            raise UserError(f"data.src and data.tgt are both {self.src}")
        if self.pivot in self.languages:
            raise UserError(f"data.pivot={self.pivot} must be a third language")
        for setting, language in (("data.src", self.src), ("data.tgt", self.tgt), ("data.pivot", self.pivot)):
            if language and self.available and language not in self.available:
                raise UserError(
                    f"{setting}={language}: this corpus has {', '.join(self.available)}; see data=text"
                )

    @property
    def languages(self) -> list[str]:
        """Sorted: every system learns both directions, so swapping src and tgt changes nothing."""
        return sorted((self.src, self.tgt))

    def corpora(self, cache: Cache) -> Corpora:
        return replace(self.locate(cache), vectors=self.pair("vectors", self.vectors_src, self.vectors_tgt))

    @abstractmethod
    def locate(self, cache: Cache) -> Corpora: ...

    def through_pivot(self, cache: Cache) -> Corpora:
        """With parallel text between each language and the pivot, and none between the two."""
        third = [language for language in self.available if language not in self.languages]
        if not (pivot := self.pivot or next(iter(third), None)):
            raise UserError("system=pivot needs data.pivot, data.parallel_src and data.parallel_tgt")
        return replace(self.add_pivot(self.locate(cache), pivot, cache), parallel={})

    @abstractmethod
    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora: ...

    def halves_as_legs(
        self, corpora: Corpora, pivot: str, pivot_file: Path, seed: int, cache: Cache
    ) -> Corpora:
        """For a corpus that is parallel in three languages. Its monolingual text would undo the split."""
        halves = cache.build(DisjointHalves(corpora.parallel, seed, pivot_file)).output
        legs = tuple(
            dict(sorted({code: halves / f"mono.{code}", pivot: halves / f"pivot.{code}"}.items()))
            for code in self.languages
        )
        return replace(corpora, monolingual={}, legs=legs)

    def pair(self, setting: str, src: Path | None, tgt: Path | None) -> Files:
        """Those that are set of the options `SETTING_src` and `SETTING_tgt`."""
        sides = sorted([(self.src, "src", src), (self.tgt, "tgt", tgt)])
        return {code: regular_file(f"data.{setting}_{side}", path) for code, side, path in sides if path}

    def files(self, prefix: Path) -> Files:
        return {language: Path(f"{prefix}.{language}") for language in self.languages}


def regular_file(setting: str, path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"{setting}: {path} {'is not a regular file' if path.exists() else 'not found'}")
    return path


@dataclass(frozen=True)
class Text(Source):
    mono_src: Path | None = None
    mono_tgt: Path | None = None
    parallel: Path | None = None  # these three are prefixes
    valid: Path | None = None
    test: Path | None = None
    parallel_src: Path | None = None  # for system=pivot, the prefixes of src-pivot and pivot-tgt text
    parallel_tgt: Path | None = None
    mono_pivot: Path | None = None
    encoding: str = "utf-8"  # of all these files, by Python's name for it

    def locate(self, cache: Cache) -> Corpora:
        prefixes = {"parallel": self.parallel, "valid": self.valid, "test": self.test}
        parallel, valid, test = (
            self._aligned(name, prefix, self.languages, cache) if prefix else {}
            for name, prefix in prefixes.items()
        )
        monolingual = self._as_utf8(self.pair("mono", self.mono_src, self.mono_tgt), cache)
        return Corpora(monolingual, parallel, valid, test)

    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora:
        legs = []
        for code, side, prefix in sorted(
            [(self.src, "src", self.parallel_src), (self.tgt, "tgt", self.parallel_tgt)]
        ):
            if prefix is None:
                raise UserError(
                    f"data.parallel_{side} must be the prefix of PREFIX.{code} and PREFIX.{pivot}"
                )
            legs.append(self._aligned(f"parallel_{side}", prefix, sorted((code, pivot)), cache))
        own = {pivot: regular_file("data.mono_pivot", self.mono_pivot)} if self.mono_pivot else {}
        return replace(
            corpora, monolingual={**corpora.monolingual, **self._as_utf8(own, cache)}, legs=tuple(legs)
        )

    def _aligned(self, name: str, prefix: Path, languages: list[str], cache: Cache) -> Files:
        if sgml := find_sgml(prefix, languages):
            return SgmlText(f"sgml.{name}", self._as_utf8(sgml, cache)).built(cache)
        encoding = Encoding(self.encoding, ENCODING_OPTION)
        return self._as_utf8(find_aligned(f"data.{name}", prefix, languages, encoding), cache)

    def _as_utf8(self, files: Files, cache: Cache) -> Files:
        if (encoding := Encoding(self.encoding, ENCODING_OPTION)).is_utf8:
            return files
        copies = {language: Utf8Copy(path, encoding, plain_name(path)) for language, path in files.items()}
        return {language: cache.build(copy).output / copy.filename for language, copy in copies.items()}


@dataclass(frozen=True)
class Demo(Source):
    sentences: Count = 6000  # per language
    seed: Natural = 1

    available = tuple(demo.LANGUAGES)

    def locate(self, cache: Cache) -> Corpora:
        folder = cache.build(DemoText(self.sentences, self.seed)).output
        mono, parallel, valid, test = (
            self.files(folder / name) for name in ("mono", "parallel", "valid", "test")
        )
        return Corpora(mono, parallel, valid, test)

    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora:
        pivot_file = corpora.parallel[self.src].with_suffix(f".{pivot}")
        return self.halves_as_legs(corpora, pivot, pivot_file, self.seed, cache)


@dataclass(frozen=True)
class Multi30k(Source):
    seed: Natural = 1  # of the split into halves

    available = ("cs", "de", "en")

    def locate(self, cache: Cache) -> Corpora:
        train, valid, test = (
            {language: self._fetch(f"{name}.{language}.gz") for language in self.languages}
            for name in ("train", "val", "test_2016_flickr")
        )
        halves = cache.build(DisjointHalves(train, self.seed)).output
        return Corpora(self.files(halves / "mono"), train, valid, test)

    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora:
        return self.halves_as_legs(corpora, pivot, self._fetch(f"train.{pivot}.gz"), self.seed, cache)

    @staticmethod
    def _fetch(name: str) -> Path:
        return Download(MULTI30K_URL + name, data_folder("multi30k") / name, MULTI30K_SHA256[name]).fetch()
