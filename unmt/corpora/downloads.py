"""Files of the named corpora: downloaded once into `UNMT_DATA`, and checked against SHA-256 sums when read."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pooch
from filelock import FileLock

from unmt.corpora.archives import is_whole
from unmt.errors import UserError

log = logging.getLogger(__name__)


def data_folder(corpus: str) -> Path:
    return Path(os.environ.get("UNMT_DATA") or pooch.os_cache("unmt")).expanduser() / corpus


@dataclass(frozen=True)
class Download:
    """As a stage's field it counts by its checksum alone, so a cached stage neither reads nor needs the file."""

    url: str = field(compare=False)
    path: Path = field(compare=False)
    sha256: str

    @classmethod
    def unpinned(cls, url: str, path: Path) -> "Download":
        """An archive whose checksum is recorded beside it when it is first seen, in `sha256sum`'s format."""
        record = _record_of(path)
        if not record.exists():
            with _downloading(url, path):
                if not record.exists():  # another job may have been first
                    whole = partial(is_whole, suffix=path.suffix)
                    _obtain(url, path, whole, f"it is not a whole {path.suffix} file")
                    written = _beside(record, ".new")
                    written.write_text(f"{pooch.file_hash(str(path))}  {path.name}\n", encoding="utf-8")
                    written.replace(record)
        return cls(url, path, record.read_text(encoding="utf-8").partition(" ")[0].strip())

    def fetch(self) -> Path:
        """The checked file. One that is missing or damaged is downloaded, and replaced only by a good copy."""
        if not self._matches(self.path):  # before any lock, so that a read-only folder serves
            record = _record_of(self.path)
            advice = f"; to accept a changed file, delete {record}" if record.exists() else ""
            with _downloading(self.url, self.path):
                _obtain(self.url, self.path, self._matches, f"its SHA-256 is not {self.sha256}{advice}")
        return self.path

    def _matches(self, path: Path) -> bool:
        return path.is_file() and pooch.file_hash(str(path)) == self.sha256


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _record_of(path: Path) -> Path:
    return _beside(path, ".sha256")


@contextmanager
def _downloading(url: str, path: Path) -> Iterator[None]:
    """Keeps other jobs from writing this file, and says a failure in one line."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(_beside(path, ".lock")):
            yield
    except (OSError, ValueError) as error:  # those of requests are OSErrors
        raise UserError(
            f"{path} is missing or damaged, and was not obtained from {url} ({error}); "
            "UNMT_DATA names the folder that holds the corpora"
        ) from None


def _obtain(url: str, path: Path, good: Callable[[Path], bool], fault: str) -> None:
    """Only a good file gets the final name. What a killed job left, the next attempt overwrites."""
    if good(path):  # put there by the user, or by the job that held the lock
        return
    log.info(f"downloading {url}")
    received = _beside(path, ".partial")
    try:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20)(url, str(received), None)
        if not good(received):
            raise ValueError(fault)
        received.replace(path)
    finally:
        received.unlink(missing_ok=True)
