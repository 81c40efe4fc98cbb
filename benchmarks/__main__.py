"""Time unmt beside its peers, on one thread each unless a row says otherwise, and print the ratios."""

import argparse
import compileall
import os
import platform
import re
from importlib import import_module
from pathlib import Path

import unmt
from benchmarks.comparison import Row, Setup, environment
from unmt.errors import UserError

# Modules of this package with `run(setup)`, which yields rows. The slowest come last.
WORKS = (
    "startup",
    "beam",
    "exported",
    "decoding",
    "extraction",
    "preparation",
    "cores",
    "bulk",
    "steps",
    "gpu",
    "mapping",
    "tuning",
    "learning",
)
PATHS = {
    "xlm": "a checkout of facebookresearch/XLM, unchanged",
    "moses": "a checkout of mosesdecoder, with its programs in bin/",
    "fast-align": "the folder with the programs fast_align and atools",
    "vecmap": "a checkout of artetxem/vecmap",
    "news": "PREFIX.de and PREFIX.cs, plain or compressed: long sentences, such as newstest2013",
    "model": "a neural de-cs model folder (default: a short run on Multi30k makes one)",
    "moses-ini": "a de-cs Moses model of lower-cased text (default: one trained on Multi30k)",
    "novels": "PREFIX.de and PREFIX.cs, plain or compressed: millions of words each, not parallel",
    "dictionary": "cs-de word pairs, which score the mappings of the novels' vectors",
}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def line(row: Row) -> str:
    bound = "over " if row.stopped else ""
    ours = f"{row.ours:.3g}" if row.ours else "not measured"
    theirs = f"{bound}{row.theirs:.4g}" if row.theirs else "missing" if row.ours and row.peer else ""
    ratio = f"{bound}{row.theirs / row.ours:.2f}×" if row.ours and row.theirs else ""
    return f"| {row.work} | {row.peer} | {ours} | {theirs} | {ratio} | {row.quality} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)} (default: all)")
    parser.add_argument("--folder", default="outputs/benchmarks", help="for inputs (default: %(default)s)")
    for name, meaning in PATHS.items():
        parser.add_argument(f"--{name}", help=meaning)
    given = vars(parser.parse_args())
    works = given.pop("works") or WORKS
    if unknown := set(works) - set(WORKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    setup = Setup(**{name: Path(path).resolve() for name, path in given.items() if path})
    setup.folder.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(unmt.__path__[0], quiet=2)  # as pip does to the peers, but not to a checkout
    os.environ.update(environment())  # before NumPy, Numba and torch are imported
    print(f"{hardware()}\n\n| Work | Peer | unmt, s | Peer, s | Ratio | Quality |\n|---|---|---|---|---|---|")
    errors = []
    for work in works:
        try:
            for row in import_module(f"benchmarks.{work}").run(setup):
                print(line(row), flush=True)
        except ModuleNotFoundError as error:
            print(line(Row(work, f"{error.name}", None, None, "the peer is missing")))
        except (UserError, OSError) as error:
            print(line(Row(work, "", None, None, "see the error below")))
            errors.append(f"error in {work}: {error}")
    if errors:
        raise SystemExit("\n".join(errors))


if __name__ == "__main__":
    main()
