"""Stages that turn corpora, as WMT and OPUS distribute them, into aligned lines of plain text."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unmt.console import progress
from unmt.corpora.archives import member_lines
from unmt.corpora.downloads import Download
from unmt.corpora.files import Files, aligned_in, write_aligned
from unmt.corpora.sampling import sample, usable_rows
from unmt.corpora.sgml import aligned_segments
from unmt.data.text import decode_lines, normalize, read_raw_lines
from unmt.errors import UserError
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Facts, Stage, Workspace


@dataclass(frozen=True)
class PlainText(Stage):
    """Writes `text.LANGUAGE`."""

    label: str = field(compare=False)

    @property
    def name(self) -> str:
        return self.label

    def built(self, cache: Cache) -> Files:
        return aligned_in(cache.build(self).output)


@dataclass(frozen=True)
class Sample(PlainText):
    """A uniform sample of the lines, or the pairs of lines, of several archives."""

    archives: tuple[Download, ...]
    languages: tuple[str, ...]
    size: int
    seed: int

    def run(self, work: Workspace) -> Facts:
        paths = [archive.fetch() for archive in self.archives]
        dropped: Counter[str] = Counter()
        total = sum(1 for _ in progress(usable_rows(self._rows(paths), dropped), f"{self.name}: counting"))
        rows = progress(usable_rows(self._rows(paths), Counter()), self.name, total)
        chosen = (map(normalize, row) for row in sample(rows, total, self.size, self.seed))
        sampled = write_aligned(work.output, self.languages, chosen)
        facts: Facts = {"usable": total, "sampled": sampled, "dropped": dict(dropped)}
        if total < self.size:
            facts["warnings"] = [f"{self.name}: {self.size:,} lines were asked for, and there are {total:,}"]
        return facts

    def _rows(self, paths: list[Path]) -> Iterator[tuple[bytes, ...]]:
        for path in paths:
            try:
                yield from zip(*(member_lines(path, f"*.{code}") for code in self.languages), strict=True)
            except ValueError:
                raise UserError(f"{path}: its two sides have different numbers of lines") from None


@dataclass(frozen=True)
class SgmlText(PlainText):
    """A user's test set."""

    files: Files

    def run(self, work: Workspace) -> None:
        _write_segments(work, self.files, {str(path): read_raw_lines(path) for path in self.files.values()})


@dataclass(frozen=True)
class Newstest(PlainText):
    archive: Download
    members: Mapping[str, str]  # by language

    def run(self, work: Workspace) -> None:
        path = self.archive.fetch()
        files = {name: io.BytesIO(b"".join(member_lines(path, name))) for name in self.members.values()}
        _write_segments(work, self.members, {name: decode_lines(file, name) for name, file in files.items()})


def _write_segments(work: Workspace, languages: Iterable[str], sides: Mapping[str, Iterable[str]]) -> None:
    write_aligned(work.output, languages, zip(*aligned_segments(sides), strict=True))
