"""Writing to a disk that other jobs share, and that may be full."""

import errno
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from unmt.errors import UserError

# torch and safetensors pass the system's words on in errors of their own; NumPy gives only its counts.
_FULL = re.compile(rf"{os.strerror(errno.ENOSPC)}|{os.strerror(errno.EDQUOT)}|\d+ requested and \d+ written")


log = logging.getLogger(__name__)


@contextmanager
def exclusively(path: Path, notice: str) -> Iterator[None]:
    """Hold a lock file. `notice` says why, if that means waiting."""
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info(notice)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """A full disk becomes a one-line error, whichever library ran into it."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, UserError):
            if _FULL.search(str(cause)):
                raise UserError(
                    f"no space left for {folder}; free some (see unmt cache), and the same command continues"
                ) from None
            cause = cause.__context__
        raise


def check_arrays(folder: Path) -> None:
    """`np.save` says nothing when the last block of a file does not fit on the disk."""
    for path in folder.rglob("*.npy"):
        try:
            np.load(path, mmap_mode="r")
        except (ValueError, EOFError):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from None
