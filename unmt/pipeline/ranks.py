"""The driver's side of a job with several ranks: it starts them, sends them work and ends them all if one fails.

The driver is no rank itself, so it is never caught in a collective. Lightning's launchers would not do: one runs the
command line again, which replays a sweep, and neither serves work that has no gradients.
"""

import logging
import multiprocessing
import os
import pickle
import socket
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Self

from unmt import interruption
from unmt.errors import UserError
from unmt.hardware import Hardware, launched_rank
from unmt.pipeline import launcher
from unmt.pipeline.worker import DONE, STOP, serve_spawned

# Imported once, for all of a machine's ranks and all jobs of a sweep.
PRELOADED = ["pytorch_lightning", "torch._dynamo", "numba", "scipy.sparse"]
EXIT_SECONDS = 5  # before a rank that should have ended is killed

log = logging.getLogger(__name__)


class Ranks:
    """They start when they are first needed, and last until the end of the `with` block."""

    def __init__(self, hardware: Hardware | None = None) -> None:
        self.hardware = hardware or Hardware()
        self._spawned: dict[Connection, BaseProcess] = {}  # rank 0 first
        self._store: object = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._tell(list(self._spawned), DONE)
        self._end(list(self._spawned))

    @property
    def _connections(self) -> list[Connection]:
        return [*self._spawned, *launcher.workers]

    def check(self) -> None:
        """Between two pieces of work, a rank has nothing to say unless it has died."""
        if any(connection.closed or connection.poll() for connection in self._connections):
            self._end(self._connections)
            raise _died()

    def run[Result](self, work: Callable[[], Result]) -> Result:
        """Call `work`, which must pickle, on every rank. Returns rank 0's result."""
        hardware = self.hardware.resolved()
        if hardware.ranks == 1:
            return work()
        self.check()
        if launched_rank() is None:
            if not self._spawned:
                self._spawn(hardware.ranks)
        elif len(launcher.workers) < hardware.ranks:
            # Rank 0 is in a process group with the launched ranks, so like them it serves all jobs of a sweep.
            launcher.workers.insert(0, _start({})[0])
        try:
            with interruption.deferred():
                self._tell(self._connections, pickle.dumps((hardware, work)))
                return self._collect()
        except BaseException:
            self._end(self._connections)  # the others may be waiting in a collective for the one that failed
            raise

    def _spawn(self, ranks: int) -> None:
        from torch.distributed import TCPStore

        # Left to itself, torch would listen on every interface.
        server = socket.create_server((launcher.LOOPBACK, 0))
        host, port = server.getsockname()
        self._store = store = TCPStore(
            host, port, is_master=True, wait_for_workers=False, master_listen_fd=server.detach()
        )
        shared = launcher.on_loopback() | {
            "MASTER_ADDR": store.host,
            "MASTER_PORT": str(store.port),
            "WORLD_SIZE": str(ranks),
            "TORCHELASTIC_USE_AGENT_STORE": "True",
        }
        for rank in map(str, range(ranks)):
            self._spawned.update([_start(shared | {"RANK": rank, "LOCAL_RANK": rank})])

    def _collect(self) -> Any:
        results: dict[Connection, Any] = {}
        told = False
        while pending := [connection for connection in self._connections if connection not in results]:
            if interruption.received() and not told:
                self._tell(pending, STOP)
                told = True
            wait(pending, timeout=0.2)
            try:
                replies = {ready: ready.recv() for ready in self._connections if ready.poll()}
            except (EOFError, OSError):
                if interruption.received():  # a rank with nothing to save has left at once
                    raise interruption.Interrupted(128 + interruption.received()) from None
                raise _died() from None
            for connection, (result, failure) in replies.items():
                if isinstance(failure, interruption.Interrupted) and interruption.received():
                    # Ranks hear only "stop", and not which signal it was.
                    failure = interruption.Interrupted(128 + interruption.received())
                if failure:
                    raise failure
                results[connection] = result
        return results[self._connections[0]]

    @staticmethod
    def _tell(connections: list[Connection], message: bytes) -> None:
        for connection in connections:
            with suppress(OSError):  # a dead rank is noticed when its reply is due
                connection.send_bytes(message)

    def _end(self, connections: list[Connection]) -> None:
        for connection in connections:
            connection.close()
        for process in self._spawned.values():
            process.join(EXIT_SECONDS)
            process.kill()
        self._spawned, self._store = {}, None


def _start(variables: dict[str, str]) -> tuple[Connection, BaseProcess]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    ours, theirs = context.Pipe()
    arguments = theirs, os.environ | variables, log.isEnabledFor(logging.INFO)
    process = context.Process(target=serve_spawned, args=arguments, daemon=True)
    with theirs:
        process.start()
    return ours, process


def _died() -> UserError:
    return UserError(
        "a rank has died (out of memory, or killed?); the same command continues from the last checkpoint"
    )
