"""Progress messages on standard error, printed around any progress bar."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any


class _BarFriendlyHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # here, as it takes a tenth of the time that a short translation does

        warning = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(warning + self.format(record), file=sys.stderr)


def progress[Item](lines: Iterable[Item], name: str, total: int | None = None) -> Iterable[Item]:
    """With a bar, on a terminal and once the work has proved slow."""
    return _bar(lines, name, total)


def block_progress(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The same for lines that come many at a time."""
    with _bar(None, name, None) as bar:
        for block in blocks:
            yield block
            bar.update(block.count(b"\n"))


def _bar(lines: Iterable | None, name: str, total: int | None) -> Any:
    from tqdm import tqdm

    return tqdm(lines, name, total, unit=" lines", leave=False, disable=None, delay=1)


def lock_bars_locally() -> None:
    """tqdm's own lock is a semaphore, which a process that is ended would leave behind, with a warning."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())


def show_progress() -> None:
    logger = logging.getLogger("unmt")
    logger.handlers, logger.propagate = [_BarFriendlyHandler()], False
    logger.setLevel(logging.INFO)
