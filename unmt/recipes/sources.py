"""Where a job's files come from: the choices of `data=`."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

import pooch
from pydantic import StringConstraints

from unmt.data import demo
from unmt.data.corpora import Corpora, Files, find_aligned
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.pipeline.cache import Cache
from unmt.stages.text import DemoText, DisjointHalves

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
    vectors_src: Path | None = None  # word2vec text files, mapped instead of vectors trained here
    vectors_tgt: Path | None = None
    dictionary: Path | None = None  # src-tgt word pairs, only ever used to score the finished lexicon

    available: ClassVar[tuple[str, ...]] = ()  # empty: any language

    def __post_init__(self) -> None:
        if self.src == self.tgt:
            raise UserError(f"data.src and data.tgt are both {self.src}")
        for setting, language in (("data.src", self.src), ("data.tgt", self.tgt)):
            if self.available and language not in self.available:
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

    def pair(self, setting: str, src: Path | None, tgt: Path | None) -> Files:
        """Those that are set of the options `SETTING_src` and `SETTING_tgt`."""
        files = {}
        for language, side, path in sorted([(self.src, "src", src), (self.tgt, "tgt", tgt)]):
            if path is not None:
                if not path.is_file():
                    raise UserError(
                        f"data.{setting}_{side}: {path} {'is not a regular file' if path.exists() else 'not found'}"
                    )
                files[language] = path
        return files

    def files(self, prefix: Path, suffix: str = "") -> Files:
        return {language: Path(f"{prefix}.{language}{suffix}") for language in self.languages}


@dataclass(frozen=True)
class Text(Source):
    mono_src: Path | None = None
    mono_tgt: Path | None = None
    parallel: Path | None = None  # these three are prefixes
    valid: Path | None = None
    test: Path | None = None

    def locate(self, cache: Cache) -> Corpora:
        prefixes = {"parallel": self.parallel, "valid": self.valid, "test": self.test}
        aligned = {
            name: find_aligned(f"data.{name}", prefix, self.languages)
            for name, prefix in prefixes.items()
            if prefix is not None
        }
        return Corpora(self.pair("mono", self.mono_src, self.mono_tgt), **aligned)


@dataclass(frozen=True)
class Demo(Source):
    sentences: Count = 6000  # per language
    seed: Natural = 1

    available = tuple(demo.LANGUAGES)

    def locate(self, cache: Cache) -> Corpora:
        folder = cache.build(DemoText(self.sentences, self.seed)).output
        return Corpora(*(self.files(folder / name) for name in ("mono", "parallel", "valid", "test")))


@dataclass(frozen=True)
class Multi30k(Source):
    seed: Natural = 1  # of the split into halves

    available = ("cs", "de", "en")

    def locate(self, cache: Cache) -> Corpora:
        folder = Path(os.environ.get("UNMT_DATA") or pooch.os_cache("unmt")).expanduser() / "multi30k"
        train, valid, test = (
            self.files(folder / name, ".gz") for name in ("train", "val", "test_2016_flickr")
        )
        for path in (path for files in (train, valid, test) for path in files.values()):
            try:
                pooch.retrieve(MULTI30K_URL + path.name, MULTI30K_SHA256[path.name], path.name, folder)
            except (OSError, ValueError) as error:
                raise UserError(
                    f"{path} is missing or damaged, and downloading {MULTI30K_URL}{path.name} failed "
                    f"({type(error).__name__}); UNMT_DATA names the folder that holds multi30k/"
                ) from None
        halves = cache.build(DisjointHalves(train, self.seed)).output
        return Corpora(self.files(halves / "mono"), train, valid, test)


SOURCES = (Text, Demo, Multi30k)
