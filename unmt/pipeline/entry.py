"""One stage's folder in the cache: its layout, its manifest, and the locks that let jobs share and prune it.

A job holds a shared lock on each entry that it has used until it ends, and an entry is removed only under the
exclusive lock. The kernel drops the locks of a job that is killed.
"""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unmt.atomic import partial_of, replacing
from unmt.errors import UserError
from unmt.journal import Journal

KEY_LENGTH = 20
ATTEMPTS = 100


@dataclass(frozen=True)
class Entry:
    folder: Path

    @classmethod
    def of(cls, root: Path, kind: str, key: str) -> "Entry":
        return cls(root / f"{kind}-{key[:KEY_LENGTH]}")

    @classmethod
    def all_in(cls, root: Path) -> list["Entry"]:
        """Whatever else is in the folder is not ours."""
        named = (p for p in sorted(root.iterdir()) if re.fullmatch(rf"\w+-[0-9a-f]{{{KEY_LENGTH}}}", p.name))
        return [cls(path) for path in named if not path.is_symlink() and cls(path).lease.is_file()]

    @property
    def output(self) -> Path:
        return self.folder / "output"

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    @property
    def journal(self) -> Journal:
        return Journal(self.folder / "journal.jsonl")

    @property
    def manifest(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def lock(self) -> Path:
        """Held by the job that builds the stage."""
        return self.folder / "lock"

    @property
    def lease(self) -> Path:
        """Held by every job that uses the stage. Its time is that of the last use."""
        return self.folder / "in-use"

    def record(self) -> dict[str, Any] | None:
        """The manifest of a finished stage. One that has since lost a file, as on a purged disk, is not finished."""
        with suppress(FileNotFoundError, ValueError, KeyError):
            record = json.loads(self.manifest.read_bytes())
            sizes = record.pop("files")
            if self.output.is_dir() and all((self.output / n).stat().st_size == sizes[n] for n in sizes):
                return record
        return None

    def begin(self) -> None:
        self.manifest.unlink(missing_ok=True)
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        self.scratch.mkdir(exist_ok=True)

    def finish(self, record: dict[str, Any]) -> None:
        """Once the output is on the disk."""
        files = sorted(path for path in self.output.rglob("*") if path.is_file())
        sizes = {path.relative_to(self.output).as_posix(): path.stat().st_size for path in files}
        with replacing(self.manifest) as file:
            file.write(json.dumps(record | {"files": sizes}, indent=2).encode())

    def size(self) -> int:
        total = 0
        for folder, _, names in os.walk(self.folder):
            for name in names:
                with suppress(FileNotFoundError):  # a job is at work in it
                    total += Path(folder, name).lstat().st_size
        return total

    @contextmanager
    def used(self) -> Iterator[None]:
        """Make the folder if need be, and keep it from being pruned."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(ATTEMPTS):  # it may be removed between any two of these steps
            with suppress(FileNotFoundError, FileExistsError):
                self.folder.mkdir(exist_ok=True)
                descriptor = os.open(self.lease, os.O_RDWR | os.O_CREAT, 0o666)
                if self._locked(descriptor, fcntl.LOCK_SH):
                    break
                os.close(descriptor)
        else:
            raise UserError(f"{self.folder} is in the way of a stage's folder; remove it")
        try:
            os.utime(descriptor)
            yield
        finally:
            with suppress(OSError):
                os.utime(descriptor)
            os.close(descriptor)

    @contextmanager
    def claimed(self) -> Iterator[bool]:
        """Whether no job is using it. If none is, none can start to until the block ends."""
        try:
            descriptor = os.open(self.lease, os.O_RDWR)
        except (FileNotFoundError, PermissionError):  # just pruned, or another user's
            yield False
            return
        try:
            yield self._locked(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)

    def remove(self) -> None:
        """Once claimed. A file that someone else has put in the folder stays, and the folder with it."""
        manifests = self.manifest, partial_of(self.manifest)
        for path in (*manifests, self.scratch, self.output, self.journal.path, self.lock, self.lease):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _locked(self, descriptor: int, mode: int) -> bool:
        try:
            fcntl.flock(descriptor, mode)
            return os.path.samestat(os.fstat(descriptor), self.lease.stat())
        except (BlockingIOError, FileNotFoundError):
            return False
        except OSError as error:
            raise UserError(f"{self.lease} cannot be locked ({error.strerror}); change cache_dir") from None
