"""The logic of the benchmarks that needs no peer. The GPU's works run here on a CPU, at a tiny size."""

from dataclasses import replace

import pytest

from benchmarks import gpu
from benchmarks.__main__ import line
from benchmarks.comparison import Row


@pytest.mark.parametrize("work", [gpu.UNMT, gpu.MLM], ids=["unmt", "mlm"])
def test_a_work_runs_without_its_peer_and_says_that_it_is_missing(work):
    shape = replace(work.shape, width=16, feed_forward=16, encoder_layers=1)
    tiny = replace(
        work, shape=shape, pieces=50, length=3, tokens=256, device="cpu", half=False, warm_up=1, rounds=1
    )
    assert "| missing |" in line(tiny.compare("A round", xlm=None))


def test_a_peer_that_was_stopped_gives_a_lower_bound():
    assert line(Row("Work", "Peer", 2, 50, stopped=True)) == "| Work | Peer | 2 | over 50 | over 25.00× |  |"
