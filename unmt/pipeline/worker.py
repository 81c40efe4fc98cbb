"""One rank: it does the work that the job's driver sends it, and does not outlive the driver.

The work runs in a second thread. The first is then free to notice a signal or a closed connection, even while the
work is stuck in a collective with a rank that has died. It also keeps Lightning from setting its SIGTERM handler,
which starts a collective of its own wherever the signal happens to land.
"""

import gc
import logging
import os
import pickle
import signal
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue

from unmt import interruption
from unmt.console import lock_bars_locally, show_progress
from unmt.errors import UserError
from unmt.interruption import Interrupted

STOP, DONE = b"stop", b"done"  # any other message is work

log = logging.getLogger(__name__)


def serve(driver: Connection) -> None:
    """Returns when the driver says that the job is done.

    Work in hand cannot be stopped, and must not go on in a folder that is no longer locked, so it ends the process.
    """
    orders: SimpleQueue[bytes] = SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_work, args=(orders, busy, driver), daemon=True).start()
    try:
        with interruption.listening():
            while (message := driver.recv_bytes()) != DONE:
                if message == STOP:
                    interruption.request(signal.SIGTERM)
                else:
                    busy.set()
                    orders.put(message)
    except (EOFError, OSError):
        notice = f"rank {os.environ['RANK']} stops, because the job has failed or been stopped"
        if not busy.is_set():
            raise UserError(notice) from None
        log.info(notice)
        os._exit(1)
    except Interrupted as stop:
        if busy.is_set():
            os._exit(stop.args[0])
        raise


def serve_spawned(driver: Connection, environment: dict[str, str], verbose: bool) -> None:
    os.environ.clear()
    os.environ.update(environment)
    lock_bars_locally()
    if verbose:
        show_progress()
    log.disabled = True  # the driver shares this terminal, and says why
    with suppress(UserError):
        serve(driver)


def _work(orders: SimpleQueue[bytes], busy: threading.Event, driver: Connection) -> None:
    while True:
        result: object = None
        failure: BaseException | None = None
        try:
            result = _carry_out(orders.get())
            busy.clear()
        except (UserError, OSError, MemoryError, Interrupted) as error:
            failure = error
        except BaseException:
            failure = RuntimeError(f"on rank {os.environ['RANK']}:\n{traceback.format_exc()}")
            time.sleep(1)  # if another rank's death is the cause, the driver should hear of that first
        with suppress(OSError):  # the driver has gone, as the first thread will see
            driver.send((result, failure))


def _carry_out(order: bytes) -> object:
    import torch

    hardware, work = pickle.loads(order)
    if hardware.accelerator == "cuda":  # so that a model loaded onto "cuda" is on this rank's device
        torch.cuda.set_device(hardware.device(int(os.environ["LOCAL_RANK"])))
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, torch.get_num_threads() // hardware.ranks_per_node))
        os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())
    result = work()
    gc.collect()
    torch.cuda.empty_cache()  # the driver may want the device next
    return result
