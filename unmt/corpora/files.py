"""The files of a language pair, and the checks that they pass before anything is trained."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from unmt.data.text import OPENERS, UTF8, Encoding, normalize, read_lines, read_raw_lines
from unmt.errors import UserError

Files = Mapping[str, Path]  # by language

ENCODING_OPTION = "data.encoding"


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


def plain_or_compressed(*names: str) -> list[Path]:
    """The files with one of these names, as it is or with the suffix of a compression."""
    return [path for name in names for suffix in ("", *OPENERS) if (path := Path(name + suffix)).exists()]


def find_aligned(setting: str, prefix: Path, languages: Iterable[str], encoding: Encoding = UTF8) -> Files:
    """`PREFIX.language` for each language, plain or compressed, checked to have as many lines each."""
    files = {}
    for language in languages:
        plain = f"{prefix}.{language}"
        if not (found := plain_or_compressed(plain)):
            hint = "; give the name without its language code" if prefix.is_file() else ""
            raise UserError(f"{setting}: {plain} not found, nor with {', '.join(OPENERS)}{hint}")
        files[language] = found[0]
    sizes = {path: _count_lines(path, encoding) for path in files.values()}
    if all(len(set(counts)) > 1 for counts in zip(*sizes.values(), strict=True)):
        counts = " but ".join(f"{path} has {size:,} lines" for path, (size, _) in sizes.items())
        raise UserError(f"{setting}: {counts}")
    return files


def aligned_rows(files: Files) -> Iterator[tuple[str, ...]]:
    """The lines of checked files, which may differ only in their blank last lines."""
    return zip(*map(read_lines, files.values()), strict=False)


def read_aligned(files: Files) -> dict[str, list[str]]:
    """`aligned_rows` in memory, by language: for test sets and other small files."""
    rows = list(aligned_rows(files))
    return {language: [row[i] for row in rows] for i, language in enumerate(files)}


def write_aligned(folder: Path, languages: Iterable[str], rows: Iterable[Iterable[str]]) -> int:
    """Stream rows into a file `text.LANGUAGE` for each of their sides. Returns how many there were."""
    count = 0
    with ExitStack() as stack:
        files = [stack.enter_context((folder / f"text.{code}").open("wb")) for code in languages]
        for row in rows:
            count += 1
            for file, line in zip(files, row, strict=True):
                file.write(f"{line}\n".encode())
    return count


def aligned_in(folder: Path) -> Files:
    """The files `text.LANGUAGE` of a folder."""
    return {path.suffix[1:]: path for path in sorted(folder.glob("text.*"))}


def _count_lines(path: Path, encoding: Encoding) -> tuple[int, int]:
    """Up to the last line with text, and in all."""
    count = number = 0
    for number, line in enumerate(read_raw_lines(path, encoding), 1):
        if line[:1].isalnum() or normalize(line):
            count = number
    if not count:
        raise UserError(f"{path} is empty")
    return count, number
