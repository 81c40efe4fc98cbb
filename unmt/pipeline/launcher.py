"""Jobs that torchrun or srun has started once per rank.

Rank 0 alone reads the options, runs the sweep and builds the stages. The others connect to it and wait for work,
on a plain socket: that wait has no time limit, however long a stage takes, and yet ends as soon as rank 0 does.
"""

import os
import secrets
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge

from unmt.errors import UserError, first_line
from unmt.hardware import launched_rank, launched_ranks
from unmt.pipeline.worker import DONE, serve

MEETING = timedelta(minutes=5)  # for all ranks to start
KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}  # a lost machine shows in two minutes
GREETING_SECONDS = 10  # for a caller to show that it is a rank
LOOPBACK = "127.0.0.1"


workers: list[Connection] = []  # to the ranks, while this process leads them


def lead[Result](job: Callable[[], Result]) -> Result | None:
    """Run `job` on rank 0, with the other ranks at its service. With no launcher, just run it."""
    rank = launched_rank()
    if rank is None or workers:
        return job()
    if "RANK" not in os.environ:
        os.environ.update(_from_slurm())
    if _one_machine():
        os.environ.update(on_loopback())
    try:
        store, connections = _meet(rank)
    except (RuntimeError, OSError, EOFError, ValueError) as error:
        address = ":".join(os.environ.get(name, name) for name in ("MASTER_ADDR", "MASTER_PORT"))
        raise UserError(
            f"the {launched_ranks()} ranks could not meet at {address}: {first_line(error)}"
        ) from None
    os.environ["TORCHELASTIC_USE_AGENT_STORE"] = "True"  # process groups are to meet at that same store
    if rank:
        serve(connections[0])
        return None
    workers.extend(connections)
    try:
        result = job()
        for worker in workers:
            with suppress(OSError):
                worker.send_bytes(DONE)
        return result
    finally:
        while workers:
            workers.pop().close()
        del store


def on_loopback() -> dict[str, str]:
    """The variables that keep the collectives of one machine off the network, unless the user has set them."""
    names = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME") if sys.platform == "linux" else ()
    return {name: os.environ.get(name, "lo") for name in names}


def _one_machine() -> bool:
    given = os.environ.get
    if local := given("LOCAL_WORLD_SIZE"):
        return int(local) == launched_ranks()
    return given("SLURM_STEP_NUM_NODES") == "1"


def _from_slurm() -> dict[str, str]:
    """The variables that torchrun would have set."""
    from pytorch_lightning.plugins.environments import SLURMEnvironment

    given = os.environ.get
    nodes = given("SLURM_STEP_NODELIST") or given("SLURM_NODELIST", LOOPBACK)
    port = 15_000 + (int(given("SLURM_JOB_ID", 0)) + 1009 * int(given("SLURM_STEP_ID", 0))) % 10_000
    return {
        "RANK": str(launched_rank()),
        "WORLD_SIZE": str(launched_ranks()),
        "LOCAL_RANK": os.environ["SLURM_LOCALID"],
        "MASTER_ADDR": given("MASTER_ADDR") or SLURMEnvironment.resolve_root_node_address(nodes),
        "MASTER_PORT": given("MASTER_PORT", str(port)),
    }


def _meet(rank: int) -> tuple[object, list[Connection]]:
    """torch's store, which lasts while it is held, and rank 0's connections to the others or theirs to it."""
    from torch.distributed import rendezvous

    store, _, ranks = next(rendezvous("env://", timeout=MEETING))
    entry, seconds = f"unmt/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", MEETING.total_seconds()
    host = LOOPBACK if _one_machine() else os.environ["MASTER_ADDR"]
    if rank:
        port, key = store.get(entry).split()
        return store, [
            _greet(socket.create_connection((host, int(port)), seconds), answer_challenge, key, seconds)
        ]
    both = not _one_machine() and socket.has_dualstack_ipv6()
    address, family = (host if _one_machine() else "", 0), socket.AF_INET6 if both else socket.AF_INET
    with socket.create_server(address, family=family, backlog=ranks, dualstack_ipv6=both) as server:
        secret = secrets.token_hex(16)
        store.set(entry, f"{server.getsockname()[1]} {secret}")
        return store, admit(server, ranks - 1, secret.encode())


def admit(server: socket.socket, count: int, key: bytes) -> list[Connection]:
    """The first callers that know the key. Any other, such as a silent port scanner, is dropped."""
    connections: list[Connection] = []
    deadline = time.monotonic() + MEETING.total_seconds()
    while len(connections) < count:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError(f"only {len(connections) + 1} came")
        server.settimeout(left)
        with suppress(AuthenticationError, EOFError, OSError):
            connections.append(_greet(server.accept()[0], deliver_challenge, key, GREETING_SECONDS))
    return connections


def _greet(
    link: socket.socket, challenge: Callable[[Connection, bytes], None], key: bytes, seconds: float
) -> Connection:
    def wait_at_most(seconds: float) -> None:
        """Connection reads the descriptor, so Python's timeouts are no use."""
        limit = struct.pack("ll", *divmod(round(seconds * 1e6), 10**6))
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)

    with link:
        link.settimeout(None)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in KEEPALIVE.items():
            if hasattr(socket, name):
                link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        wait_at_most(seconds)
        with Connection(os.dup(link.fileno())) as trial:
            challenge(trial, key)
        wait_at_most(0)  # for ever
        return Connection(link.detach())
