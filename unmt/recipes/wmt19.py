"""`data=wmt19`: NewsCrawl, OPUS and the news test sets, after Kvapilíková (2020).

The published parallel text included CzEng, which is not fetched here: every language pair takes the same OPUS corpora.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from annotated_types import Ge, MinLen

from unmt.corpora.downloads import Download, data_folder
from unmt.corpora.files import Corpora, Files
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.pipeline.cache import Cache
from unmt.recipes.sources import Source
from unmt.stages.wmt import Newstest, Sample

# A file has the same path after https://, in a mirror and in the data folder. No checksum is pinned, as none
# has been verified against the files themselves.
NEWS_CRAWL = "data.statmt.org/news-crawl/{language}/news.{year}.{language}.shuffled.deduped.gz"
OPUS = "object.pouta.csc.fi/OPUS-{release}/moses/{pair}.txt.zip"
NEWSTEST_2013 = "statmt.org/wmt13/test.tgz"
NEWSTEST_2019 = "data.statmt.org/wmt19/translation-task/test.tgz"

RELEASES = ("Europarl/v8", "EMEA/v3", "JRC-Acquis/v3.0", "EUbookshop/v2", "DGT/v2019", "OpenSubtitles/v2018")
NOT_IN_ENGLISH = ("MultiParaCrawl/v5",)


class OnDemand(Mapping[str, Path]):
    """Files that are made when one is first asked for, so that a system downloads only what it reads."""

    def __init__(self, languages: Sequence[str], make: Callable[[], Files]) -> None:
        self._languages, self._make = languages, make
        self._files: Files = {}

    def __getitem__(self, language: str) -> Path:
        if language in self and not self._files:
            self._files = self._make()
        return self._files[language]

    def __contains__(self, language: object) -> bool:
        return language in self._languages

    def __iter__(self) -> Iterator[str]:
        return iter(self._languages)

    def __len__(self) -> int:
        return len(self._languages)

    def __reduce__(self) -> tuple[type, tuple[Files]]:
        """A stage takes only the paths with it to the processes of other ranks."""
        return dict, (dict(self),)


@dataclass(frozen=True)
class Wmt19(Source):
    sentences: Count = 26_000_000  # of NewsCrawl, per language
    pairs: Count = 26_000_000  # of OPUS, per language pair
    years: Annotated[tuple[Annotated[int, Ge(2007)], ...], MinLen(1)] = tuple(range(2007, 2019))
    seed: Natural = 1  # of the samples
    mirror: str | None = None  # a URL that serves a copy of UNMT_DATA/wmt19

    available = ("cs", "de", "en")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mirror and not re.match(r"https?://[^@/]+(/|$)", self.mirror):  # it is printed and logged
            raise UserError("data.mirror must be an http:// or https:// URL; a password belongs in ~/.netrc")

    def locate(self, cache: Cache) -> Corpora:
        first, second = languages = self.languages
        valid = {code: f"newstest2013-src.{code}.sgm" for code in languages}
        # Each direction has a set of its own. We take de-cs, en-cs or en-de, and score both directions on it.
        name = f"newstest2019-{second}{first}"
        test = {first: f"{name}-ref.{first}.sgm", second: f"{name}-src.{second}.sgm"}
        return Corpora(
            OnDemand(languages, partial(self._news, cache)),
            self._parallel(languages, cache),
            OnDemand(languages, partial(self._newstest, "newstest2013", NEWSTEST_2013, valid, cache)),
            OnDemand(languages, partial(self._newstest, "newstest2019", NEWSTEST_2019, test, cache)),
        )

    def add_pivot(self, corpora: Corpora, pivot: str, cache: Cache) -> Corpora:
        legs = tuple(self._parallel(sorted((code, pivot)), cache) for code in self.languages)
        return replace(corpora, monolingual={}, legs=legs)

    def _news(self, cache: Cache) -> Files:
        files: dict[str, Path] = {}
        for code in self.languages:
            names = (NEWS_CRAWL.format(language=code, year=year) for year in sorted(set(self.years)))
            archives = tuple(map(self._download, names))
            files |= Sample(f"newscrawl.{code}", archives, (code,), self.sentences, self.seed).built(cache)
        return files

    def _parallel(self, languages: list[str], cache: Cache) -> Files:
        return OnDemand(languages, partial(self._opus, languages, cache))

    def _opus(self, languages: list[str], cache: Cache) -> Files:
        pair, releases = "-".join(languages), RELEASES + (() if "en" in languages else NOT_IN_ENGLISH)
        archives = tuple(self._download(OPUS.format(release=release, pair=pair)) for release in releases)
        return Sample(f"opus.{pair}", archives, tuple(languages), self.pairs, self.seed).built(cache)

    def _newstest(self, label: str, name: str, members: Mapping[str, str], cache: Cache) -> Files:
        return Newstest(label, self._download(name), members).built(cache)

    def _download(self, name: str) -> Download:
        url = f"{self.mirror.rstrip('/')}/{name}" if self.mirror else f"https://{name}"
        return Download.unpinned(url, data_folder("wmt19") / name)
