"""Lines from gzip, tar and zip files. A member is read as a stream: no name in an archive becomes a path."""

import gzip
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from unmt.errors import UserError

_DAMAGE = (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def is_whole(path: Path, suffix: str) -> bool:
    """Whether a file is a complete archive of that kind, and not the start of one or a server's error page."""
    try:
        if suffix == ".zip":
            return zipfile.is_zipfile(path)  # its index comes last
        with gzip.open(path) as file:
            return sum(map(len, iter(lambda: file.read(2**20), b""))) > 0
    except (FileNotFoundError, *_DAMAGE):
        return False


def member_lines(archive: Path, pattern: str) -> Iterator[bytes]:
    """The lines of the one member that matches a glob. A `.gz` file is its own only member."""
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                name = _only(zipped.namelist(), pattern, archive)
                with zipped.open(name) as member:
                    yield from member
        elif archive.suffix == ".tgz":
            with tarfile.open(archive) as tar:
                name = _only((entry.name for entry in tar if entry.isfile()), pattern, archive)
                yield from tar.extractfile(name) or ()
        else:
            with gzip.open(archive) as file:
                yield from file
    except _DAMAGE as error:
        raise UserError(f"{archive}: {error}") from None


def _only(names: Iterable[str], pattern: str, archive: Path) -> str:
    found = [name for name in names if PurePosixPath(name).match(pattern)]
    if len(found) != 1:
        raise UserError(f"{archive} should hold one file named {pattern}, and has {len(found)}")
    return found[0]
