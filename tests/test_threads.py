import os
import subprocess
import sys
from itertools import count, islice

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from unmt.errors import UserError
from unmt.processes import process_map
from unmt.threads import own_cores, single_threaded_blas, thread_map, together


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 2)


@pytest.mark.parametrize("spread", [thread_map, process_map])
def test_results_come_in_order_and_input_is_read_only_a_little_ahead(spread):
    numbers = count()
    assert list(islice(spread(str, numbers), 50)) == list(map(str, range(50)))
    assert next(numbers) < 70


@pytest.mark.parametrize("spread", [thread_map, process_map])
def test_an_error_reaches_the_caller(spread):
    with pytest.raises(ValueError, match="x"):
        list(spread(int, ["1"] * 30 + ["x"]))


def test_tasks_share_the_cores_unless_one_may_be_alone(monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 8)
    assert together(own_cores, own_cores) == [4, 4]
    assert together(lambda: together(own_cores, own_cores), own_cores) == [[2, 2], 4]
    assert together(own_cores) == list(thread_map(lambda _: own_cores(), iter("a"), most=2)) == [8]


def test_blas_gets_its_threads_back_when_the_last_user_leaves():
    def fewest():
        return min(found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        before = fewest()
        with single_threaded_blas():
            with single_threaded_blas():
                assert fewest() == 1
            assert fewest() == 1
        assert fewest() == before


def test_a_killed_worker_gives_a_message():
    with pytest.raises(UserError, match="worker process was killed"):
        list(process_map(os._exit, [1] * 30))


def test_workers_do_not_outlive_a_killed_parent():
    """They hold its standard output, so reading that to its end waits for them."""
    script = "from unmt.processes import *; next(process_map(str, range(99))); os.kill(os.getpid(), 9)"
    variables = os.environ | {"NUMBA_NUM_THREADS": "2"}
    assert (
        subprocess.run(
            [sys.executable, "-c", script], env=variables, capture_output=True, timeout=120
        ).returncode
        == -9
    )
