"""Where a classifier's examples come from: `data=labelled`, or the demo."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from unmt.corpora.files import ENCODING_OPTION, Corpora, Files
from unmt.data.text import UTF8, Encoding
from unmt.errors import UserError
from unmt.pipeline.cache import Built, Cache
from unmt.recipes.sources import Demo, Language, Source, Text, regular_file
from unmt.stages.examples import DemoExamples, Examples

log = logging.getLogger(__name__)

_NOT_FOR_TRANSLATION = "data=labelled is for system=xlm_classifier; for other systems, see data=text"


@dataclass(frozen=True, kw_only=True)
class LabelledCorpora(Corpora):
    examples: Examples
    built: Built  # already, as it checks the input and the default sizes follow it

    def references(self, *languages: str) -> tuple[Path, ...]:
        return (self.built.output / "test.txt",)


@dataclass(frozen=True)
class Labelled(Text):
    """`valid` and `test` are files here, the second with a language column. `mono_*` are to pretrain on."""

    tgt: Language | Literal[""] = ""  # the language of `test_tgt` and `mono_tgt`
    train: Path | None = None  # of this and `valid`, only the rows in `src` are read
    test_src: Path | None = None
    test_tgt: Path | None = None

    @property
    def languages(self) -> list[str]:
        """Those with monolingual text."""
        return sorted(code for code, path in ((self.src, self.mono_src), (self.tgt, self.mono_tgt)) if path)

    def locate(self, cache: Cache) -> Corpora:
        raise UserError(_NOT_FOR_TRANSLATION)

    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora:
        raise UserError(_NOT_FOR_TRANSLATION)

    def monolingual(self, cache: Cache) -> Files:
        return self._as_utf8(self.pair("mono", self.mono_src, self.mono_tgt), cache)

    def examples(self) -> Examples:
        if not self.train:
            raise UserError("data.train must be set, to a TSV file of labelled text")
        if not self.tgt and (self.test_tgt or self.mono_tgt):
            raise UserError("data.tgt must be set, to the language of data.test_tgt and data.mono_tgt")
        for setting, path in (("train", self.train), ("valid", self.valid), ("test", self.test)):
            if path:
                regular_file(f"data.{setting}", path)
        tests: list[tuple[Path, str | None]] = [(self.test, None)] if self.test else []
        tests += [(path, code) for code, path in self.pair("test", self.test_src, self.test_tgt).items()]
        return Examples(
            self.src, self.train, self.valid, tuple(tests), Encoding(self.encoding, ENCODING_OPTION)
        )


def labelled_corpora(source: Source, cache: Cache) -> LabelledCorpora:
    if isinstance(source, Labelled):
        examples, monolingual = source.examples(), source.monolingual(cache)
    elif isinstance(source, Demo):
        demo = source.locate(cache)
        train, test = (
            {**files, "en": files[source.src].with_suffix(".en")} for files in (demo.parallel, demo.test)
        )
        folder = cache.build(DemoExamples(train, test, (source.src, source.tgt))).output
        examples = Examples(source.src, folder / "train.tsv", None, ((folder / "test.tsv", None),), UTF8)
        monolingual = demo.monolingual
    else:
        raise UserError("system=xlm_classifier needs labels: data=labelled data.src=LANGUAGE data.train=FILE")
    built = cache.build(examples)
    facts = built.facts
    log.info(
        f"{source.src}: {facts['examples']:,} examples of {len(facts['labels'])} labels, "
        f"{facts['held_out']:,} more held out"
        + "".join(f"; dropped {count:,} {reason}" for reason, count in facts["dropped"].items())
    )
    vectors = source.pair("vectors", source.vectors_src, source.vectors_tgt)
    return LabelledCorpora(monolingual, vectors=vectors, examples=examples, built=built)
