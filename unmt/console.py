"""Progress messages on standard error, printed around any progress bar."""

import logging
import sys

from tqdm import tqdm


class _BarFriendlyHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(warning + self.format(record), file=sys.stderr)


def show_progress() -> None:
    logger = logging.getLogger("unmt")
    logger.handlers, logger.propagate = [_BarFriendlyHandler()], False
    logger.setLevel(logging.INFO)
