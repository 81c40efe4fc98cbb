"""Mine sentence pairs that were hidden among unrelated sentences, and score what is found.

    python benchmarks/mining.py MODEL --hidden a.de a.cs --split b.de b.cs --unrelated c.de c.cs

`--hidden` and `--split` are line-aligned. Of `--split`, the first language gets the first half and the second
language the other, so that each side has unrelated text of the hidden pairs' kind. `--unrelated` fills up.
"""

import argparse
from pathlib import Path

import numpy as np

from unmt.data.text import read_lines, read_raw_lines, write_lines
from unmt.encoders.source import EncoderSource
from unmt.hardware import Hardware
from unmt.pipeline.cache import Cache
from unmt.stages.encoding import DistinctSentences, Encoded
from unmt.stages.mining import TABLE, MinedPairs


def hide(args: argparse.Namespace) -> tuple[list[list[str]], set[tuple[str, ...]]]:
    """Each side's shuffled sentences, and the pairs among them."""
    rng = np.random.default_rng(args.seed)
    aligned = list(zip(*map(read_lines, args.hidden), strict=True))
    distinct = list({pair[1]: pair for pair in {pair[0]: pair for pair in aligned}.values()}.values())
    pairs = [distinct[i] for i in rng.permutation(len(distinct))[: args.pairs]]
    sides = []
    for side in (0, 1):
        lines = list(read_lines(args.split[side]))
        half = lines[len(lines) // 2 :] if side else lines[: len(lines) // 2]
        short = [line for line in read_lines(args.unrelated[side]) if 6 <= len(line.split()) <= args.longest]
        pool = [pair[side] for pair in pairs] + half + [short[i] for i in rng.permutation(len(short))]
        chosen = list(dict.fromkeys(pool))[: args.pairs + args.others]
        sides.append([chosen[i] for i in rng.permutation(len(chosen))])
    return sides, set(pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    for name in ("--hidden", "--split", "--unrelated"):
        parser.add_argument(name, type=Path, nargs=2, required=True)
    parser.add_argument("--languages", nargs=2, default=["de", "cs"])
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--others", type=int, default=10_000, help="unrelated sentences on each side")
    parser.add_argument("--longest", type=int, default=12, help="words in a sentence of --unrelated")
    parser.add_argument("--layer", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cache", type=Path, default=Path("outputs/cache"))
    args = parser.parse_args()

    sides, truth = hide(args)
    cache, encoder, encoded = Cache(args.cache), EncoderSource.find(args.model, "model"), {}
    args.cache.mkdir(parents=True, exist_ok=True)
    for language, lines in zip(args.languages, sides, strict=True):
        write_lines(path := args.cache / f"haystack.{language}", lines)
        encoded[language] = Encoded(
            DistinctSentences(language, path), None, language, encoder, args.layer, Hardware()
        )

    for name, threshold in (("without labels", None), ("best possible", 0)):
        mined = cache.build(MinedPairs(encoded, threshold))
        rows = [line.split("\t") for line in read_raw_lines(mined.output / TABLE)]
        right = np.cumsum([tuple(row[1:]) in truth for row in rows])
        f1 = 2 * right / (np.arange(1, len(rows) + 1) + len(truth))
        last = len(rows) - 1 if threshold is None else f1.argmax()
        print(
            f"threshold {name}: margin {rows[last][0]}, {last + 1} pairs, precision {right[last] / (last + 1):.1%}, "
            f"recall {right[last] / len(truth):.1%}, F1 {f1[last]:.1%}"
            if rows
            else f"threshold {name}: no pairs"
        )


if __name__ == "__main__":
    main()
