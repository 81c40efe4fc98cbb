"""The files of a language pair, and the checks that they pass before anything is trained."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unmt.data.text import OPENERS, read_lines
from unmt.errors import UserError

Files = Mapping[str, Path]  # by language


@dataclass(frozen=True)
class Corpora:
    monolingual: Files
    parallel: Files = field(default_factory=dict)
    valid: Files = field(default_factory=dict)
    test: Files = field(default_factory=dict)
    vectors: Files = field(default_factory=dict)
    legs: tuple[Files, ...] = ()  # parallel text between each language and a pivot

    def references(self, *languages: str) -> tuple[Path, ...]:
        """The validation and test files, whose sentences are kept out of all training text."""
        return tuple(files[code] for files in (self.valid, self.test) for code in languages if code in files)


def find_aligned(setting: str, prefix: Path, languages: Iterable[str]) -> Files:
    """`PREFIX.language` for each language, plain or compressed, checked to have as many lines each."""
    files = {}
    for language in languages:
        plain = f"{prefix}.{language}"
        found = [path for suffix in ("", *OPENERS) if (path := Path(plain + suffix)).exists()]
        if not found:
            raise UserError(f"{setting}: {plain} not found, nor with {', '.join(OPENERS)}")
        files[language] = found[0]
    sizes = {path: _count_lines(path) for path in files.values()}
    if len(set(sizes.values())) > 1:
        counts = " but ".join(f"{path} has {size:,} lines" for path, size in sizes.items())
        raise UserError(f"{setting}: {counts}")
    return files


def read_aligned(files: Files) -> dict[str, list[str]]:
    """The lines of checked files, which may differ only in their blank last lines."""
    rows = list(zip(*map(read_lines, files.values()), strict=False))
    return {language: [row[i] for row in rows] for i, language in enumerate(files)}


def _count_lines(path: Path) -> int:
    """Up to the last line with text."""
    count = max((number for number, line in enumerate(read_lines(path), 1) if line), default=0)
    if not count:
        raise UserError(f"{path} is empty")
    return count
