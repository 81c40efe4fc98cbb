"""Our decoder beside Moses on one model: CPU time for loading and for decoding, and agreement.

    python benchmarks/decoding.py MODEL_FOLDER --moses PATH/bin/moses

The folder holds moses.ini, the files that it names, tokenised input and Moses' 1-best list for that input.
Each decoder translates one line before its clock starts, which leaves compiling out. Needs Linux's /proc.
"""

import argparse
import os
import shutil
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numba

from unmt.data.text import read_raw_lines
from unmt.errors import UserError
from unmt.smt.decoder import NARROW
from unmt.smt.moses import MosesModel, read_model, read_nbest
from unmt.translators.moses import translate_tokenized

CUBE_PRUNING = ["-search-algorithm", "1", "-cube-pruning-pop-limit", "400"]
TOLERANCE = 0.01


@dataclass(frozen=True)
class Run:
    loading: float  # CPU seconds
    decoding: float
    outputs: list[tuple[list[str], float]]  # tokens and model score


def run_ours(moses: MosesModel, loading: float, lines: list[str]) -> Run:
    list(translate_tokenized(moses, lines[:1]))
    start = time.process_time()
    outputs = [line.split("\t") for line in translate_tokenized(moses, lines, scores=True)]
    return Run(
        loading, time.process_time() - start, [(text.split(), float(score)) for text, score in outputs]
    )


def run_moses(program: Path, folder: Path, options: list[str], lines: list[str]) -> Run:
    command = [str(program), "-f", "moses.ini", "-threads", "1", "-v", "0", "-output-hypo-score", *options]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=quiet, encoding="utf-8"
    ) as moses:

        def translate(line: str) -> tuple[list[str], float]:
            assert moses.stdin and moses.stdout
            print(line, file=moses.stdin, flush=True)
            if not (fields := moses.stdout.readline().split()):
                raise UserError(f"Moses stopped; to see why, run in {folder}: {' '.join(command)}")
            return fields[1:], float(fields[0])

        translate(lines[0])
        loading = cpu_seconds(moses.pid)
        outputs = list(map(translate, lines))
        return Run(loading, cpu_seconds(moses.pid) - loading, outputs)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--moses", default="moses", help="the Moses binary (default: moses on PATH)")
    parser.add_argument("--input", default="test.de", help="in the folder (default: %(default)s)")
    parser.add_argument("--reference", default="moses.1best", help="in the folder (default: %(default)s)")
    args = parser.parse_args()
    numba.config.NUMBA_NUM_THREADS = 1  # type: ignore[attr-defined]
    lines = list(read_raw_lines(args.folder / args.input))
    reference = list(read_nbest(args.folder / args.reference))
    words = sum(len(line.split()) for line in lines)

    def report(name: str, run: Run) -> Run:
        pairs = zip(run.outputs, reference, strict=True)
        same = sum(
            text == best.tokens and abs(score - best.total) <= TOLERANCE for (text, score), best in pairs
        )
        mean = sum(score for _, score in run.outputs) / len(lines)
        speed = words / run.decoding
        print(f"| {name} | {run.loading:.1f} | {run.decoding:.2f} | {speed:,.0f} | {same} | {mean:.3f} |")
        return run

    start = time.process_time()
    moses = read_model(args.folder / "moses.ini")
    loading = time.process_time() - start
    print(f"{len(lines):,} lines, {words:,} words; CPU seconds on one thread\n")
    print("| Decoder | Loading | Decoding | Words/s | Lines as in the reference | Mean score |")
    print("|---|---|---|---|---|---|")
    ours = report("unmt, default", run_ours(moses, loading, lines))
    narrow = replace(moses, search=replace(NARROW, table_limit=moses.search.table_limit))
    report("unmt, narrow", run_ours(narrow, loading, lines))
    if program := shutil.which(args.moses):
        peer = report(
            "Moses, cube pruning 400", run_moses(Path(program).resolve(), args.folder, CUBE_PRUNING, lines)
        )
        print(f"\nThe default search is {peer.decoding / ours.decoding:.1f} times as fast as Moses.")
    else:
        print(f"\nMoses is missing (no program {args.moses}), so there is no comparison of speed.")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(f"error: {error}") from None
