"""Jobs that torchrun or srun has started once per rank.

Rank 0 alone reads the options, runs the sweep and builds the stages. The others connect to it and wait for work,
on a plain socket: that wait has no time limit, however long a stage takes, and yet ends as soon as rank 0 does.
"""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from typing import TypeVar

from unmt.errors import UserError
from unmt.hardware import launched_rank, launched_ranks
from unmt.pipeline.worker import DONE, serve

MEETING = timedelta(minutes=5)  # for all ranks to start
KEEPALIVE = {"TCP_KEEPIDLE": 60, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}  # a lost machine shows in two minutes
LOOPBACK = ("127.0.0.1", "localhost")

Result = TypeVar("Result")

workers: list[Connection] = []  # to the ranks, while this process leads them


def lead(job: Callable[[], Result]) -> Result | None:
    """Run `job` on rank 0, with the other ranks at its service. With no launcher, just run it."""
    rank = launched_rank()
    if rank is None or workers:
        return job()
    if "RANK" not in os.environ:
        os.environ.update(_from_slurm())
    try:
        store, connections = _meet(rank)
    except (RuntimeError, OSError, EOFError, ValueError) as error:
        address = ":".join(os.environ.get(name, name) for name in ("MASTER_ADDR", "MASTER_PORT"))
        raise UserError(
            f"the {launched_ranks()} ranks could not meet at {address}: {str(error).partition(chr(10))[0]}"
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


def _from_slurm() -> dict[str, str]:
    """The variables that torchrun would have set."""
    from pytorch_lightning.plugins.environments import SLURMEnvironment

    given = os.environ.get
    nodes = given("SLURM_STEP_NODELIST") or given("SLURM_NODELIST", LOOPBACK[0])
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
    host, entry = os.environ["MASTER_ADDR"], f"unmt/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"
    if rank:
        port, key = store.get(entry).split()
        leader = _connection(socket.create_connection((host, int(port)), MEETING.total_seconds()))
        answer_challenge(leader, key)
        return store, [leader]
    both = host not in LOOPBACK and socket.has_dualstack_ipv6()
    address, family = (host if host in LOOPBACK else "", 0), socket.AF_INET6 if both else socket.AF_INET
    key, connections = secrets.token_hex(16), list[Connection]()
    with socket.create_server(address, family=family, backlog=ranks, dualstack_ipv6=both) as server:
        server.settimeout(MEETING.total_seconds())
        store.set(entry, f"{server.getsockname()[1]} {key}")
        while len(connections) < ranks - 1:
            caller = _connection(server.accept()[0])
            with suppress(AuthenticationError, EOFError):
                deliver_challenge(caller, key.encode())
                connections.append(caller)
    return store, connections


def _connection(link: socket.socket) -> Connection:
    link.settimeout(None)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in KEEPALIVE.items():
        if hasattr(socket, name):
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return Connection(link.detach())
