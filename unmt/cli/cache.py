"""`unmt cache`: list the stages in a cache, and remove those that have not been used for a while."""

import argparse
import time
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from omegaconf import OmegaConf
from tqdm import tqdm

from unmt.cli.table import print_table
from unmt.errors import UserError
from unmt.pipeline.entry import Entry

DAY = 24 * 3600


def main(arguments: Sequence[str]) -> None:
    default = OmegaConf.load(str(files("unmt.conf") / "common.yaml")).cache_dir
    parser = argparse.ArgumentParser(
        prog="unmt cache",
        description="List a cache's stages, or prune them. Stages that a running job uses are never removed.",
    )
    parser.add_argument(
        "folder", type=Path, nargs="?", default=default, help=f"a cache_dir (default {default})"
    )
    parser.add_argument(
        "--prune",
        type=float,
        metavar="DAYS",
        help="remove the stages, finished or not, that no job has used for this many days; 0 removes all",
    )
    options = parser.parse_args(arguments)
    if not options.folder.is_dir():
        raise UserError(f"{options.folder} not found; name a run's cache_dir")
    if options.prune is not None and not options.prune >= 0:
        raise UserError(f"--prune {options.prune:g}: must be at least 0")

    rows, kept, freed = [], 0, 0
    for entry in Entry.all_in(options.folder):
        size = entry.size()
        with entry.claimed() as free:
            last_used = entry.lease.stat().st_mtime if free else time.time()
            state = "in use" if not free else "finished" if entry.record() else "unfinished"
            if free and options.prune is not None and time.time() - last_used >= options.prune * DAY:
                entry.remove()
                state, freed = "removed", freed + size
            else:
                kept += size
        rows.append(
            [entry.folder.name, state, _bytes(size), f"{datetime.fromtimestamp(last_used):%Y-%m-%d %H:%M}"]
        )
    print_table(["stage", "state", "size", "last used"], sorted(rows, key=lambda row: row[-1]))
    print(
        f"{_bytes(kept)} in {options.folder}" + ("" if options.prune is None else f"; {_bytes(freed)} freed")
    )


def _bytes(size: int) -> str:
    return tqdm.format_sizeof(size, "B") if size >= 1000 else f"{size}B"
