"""SIGTERM and Ctrl-C. They end a run at once, except where it has asked for the time to save a checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGTERM, signal.SIGINT)

_deferring = False
_received = 0


class Interrupted(SystemExit):
    """Its exit status is 128 and the signal's number, as a shell would give it."""


def request(number: int, frame: object = None) -> None:
    """What a signal does. A second Ctrl-C waits for nothing."""
    global _received
    if not _deferring or number == _received == signal.SIGINT:
        raise Interrupted(128 + number)
    _received = _received or number


def received() -> int:
    """The signal that is being deferred, or 0."""
    return _received


def listen() -> None:
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for number in SIGNALS:
            signal.signal(number, request)


@contextmanager
def listening() -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in SIGNALS}
    listen()
    try:
        yield
    finally:
        for number, handler in before.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)


@contextmanager
def deferred() -> Iterator[None]:
    """A signal is only noted, for the body to act on, and is raised when the body ends."""
    global _deferring, _received
    with listening():
        _deferring = True
        try:
            yield
        finally:
            number, _deferring, _received = _received, False, 0
    if number:
        raise Interrupted(128 + number)
