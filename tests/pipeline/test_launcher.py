import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from multiprocessing.connection import Connection, answer_challenge

import pytest

from unmt.pipeline import launcher


@pytest.fixture
def server():
    with socket.create_server((launcher.LOOPBACK, 0)) as server:
        yield server


def join(address):
    connection = Connection(socket.create_connection(address).detach())
    answer_challenge(connection, b"key")
    return connection


def test_stray_callers_neither_hang_nor_end_the_meeting(server, monkeypatch):
    monkeypatch.setattr(launcher, "GREETING_SECONDS", 0.5)
    address = server.getsockname()
    with socket.create_connection(address), socket.create_connection(address) as chatty:
        chatty.sendall(b"GET / HTTP/1.1\r\n\r\n")
        with ThreadPoolExecutor(1) as pool:
            rank = pool.submit(join, address)
            (admitted,) = launcher.admit(server, 1, b"key")
            rank.result().send("here")
    assert admitted.recv() == "here"


def test_the_meeting_has_a_deadline(server, monkeypatch):
    monkeypatch.setattr(launcher, "MEETING", timedelta(seconds=0.05))
    with pytest.raises(TimeoutError, match="only 1 came"):
        launcher.admit(server, 1, b"key")
