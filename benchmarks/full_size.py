"""CPU time and peak memory of a few updates of `experiment=wmt19`, with the network at its full size.

python benchmarks/full_size.py SYSTEM [OPTION ...]

The options are those of train.py. Point `data.mirror` at a little text, and UNMT_DATA at a folder of its own.
"""

import resource
import sys

from unmt.cli.main import main
from unmt.corpora import monolingual

UPDATES, TOKENS = 2, 400
HELD_OUT = 10  # sentences per language: an untrained network of this size is slow to translate them


def run(system: str, *options: str) -> None:
    monolingual.MAX_HELD_OUT = HELD_OUT
    stages = ["training"] if system == "hybrid" else ["pretraining", "training"]
    schedule = (f"steps={UPDATES}", f"tokens={TOKENS}", "validations=1")
    brief = [f"system.{stage}.{option}" for stage in stages for option in schedule]
    main(["train", "experiment=wmt19", f"system={system}", *brief, *options])
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{usage.ru_utime + usage.ru_stime:.0f} CPU s, {usage.ru_maxrss / 2**20:.1f} GiB at most")


if __name__ == "__main__":
    run(*sys.argv[1:])
