"""Kill runs of a tiny `system=hybrid` at random moments, run each again, and count those that end as an unbroken one.

python benchmarks/crashes.py [--runs 20] [--seed 1]

Moments are in CPU time, so that a busy machine does not crowd them into the first stages; each run draws from its own
slice of the whole. They count from the start of the first stage, so no kill is spent on start-up. Linux only.
"""

import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing.process import BaseProcess
from pathlib import Path

from tqdm import tqdm

from unmt.cli.main import main as unmt
from unmt.pipeline.cache import digest_of
from unmt.pipeline.entry import Entry

OPTIONS = """
system=hybrid data.sentences=1500 mapping.restarts=2 system.refinement.rounds=2 system.search.beam=10
model.width=32 model.feed_forward=64 model.encoder_layers=1 model.decoder_layers=1 trainer.accelerator=cpu
system.training.steps=30 system.training.tokens=300 system.training.validations=2 trainer.precision=32-true
"""


def arguments(folder: Path) -> list[str]:
    return ["train", *OPTIONS.split(), f"cache_dir={folder}/cache", f"output_dir={folder}/out"]


def train_quietly(folder: Path) -> None:
    tqdm.set_lock(threading.RLock())  # or each kill would leak a semaphore
    with (folder / "log").open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    unmt(arguments(folder))


def run(folder: Path, kill_at: float = float("inf")) -> tuple[BaseProcess, float]:
    """The ended process, and the CPU seconds that it had used since its first stage began."""
    folder.mkdir(exist_ok=True)
    process = multiprocessing.get_context("forkserver").Process(target=train_quietly, args=(folder,))
    process.start()
    start, used = None, 0.0
    while process.is_alive() and used < kill_at:
        try:
            fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            break
        now = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        if (folder / "cache").exists():
            start = now if start is None else start
            used = now - start
        time.sleep(0.05)
    if used >= kill_at:
        process.kill()
    process.join()
    return process, used


def results(folder: Path) -> dict[str, str]:
    return {path.name: digest_of(path) for path in (*folder.glob("out/test.*"), *folder.glob("out/model"))}


def place(folder: Path) -> str:
    """Where a killed run had got to."""
    for entry in Entry.all_in(folder / "cache") if (folder / "cache").exists() else ():
        if not entry.record():
            saved = (entry.scratch / "checkpoint.pt").exists()
            return entry.folder.name.partition("-")[0] + (", after a checkpoint" if saved else "")
    return "scoring" if (folder / "out" / "model").exists() else "between stages"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    multiprocessing.set_forkserver_preload(["unmt.cli.train", "torch._dynamo"])
    rng, identical = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        subprocess.run([sys.executable, "-m", "unmt", *arguments(root / "unbroken")], check=True)
        expected, (_, length) = results(root / "unbroken"), run(root / "timed")
        print(f"an unbroken run takes {length:.1f} CPU s after start-up")
        for number in range(options.runs):
            moment, attempt = length * (number + rng.random()) / options.runs, 0
            while run(folder := root / f"{number}.{attempt}", moment)[0].exitcode == 0:  # it was too quick
                moment, attempt = 0.9 * moment, attempt + 1
            where = place(folder)
            same = run(folder)[0].exitcode == 0 and results(folder) == expected
            identical += same
            print(f"killed at {moment:4.1f} s ({where}): {'identical' if same else 'DIFFERENT'}", flush=True)
            if not same:
                print((folder / "log").read_text())
    print(f"{identical} of {options.runs} end with the unbroken run's model and translations")
    sys.exit(identical != options.runs)


if __name__ == "__main__":
    main()
