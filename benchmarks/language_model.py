"""Compare our n-gram models with KenLM's, in value and in CPU time.

python benchmarks/language_model.py TEXT HELD_OUT [--arpa FILE] [--lmplz PROGRAM]

TEXT and HELD_OUT are tokenised. The comparison of queries needs the `kenlm` package.
"""

import argparse
import resource
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kenlm
import numpy as np

from unmt.data.ragged import Ragged
from unmt.data.text import read_raw_lines
from unmt.data.words import WordCorpus
from unmt.smt.lm import LanguageModel, estimate, query, read_arpa, write_arpa
from unmt.smt.lm.arpa import LN_10, escape
from unmt.smt.lm.automaton import list_levels
from unmt.smt.lm.ngrams import MARKERS, spell

QUERIES = 3_000_000


def cpu_time() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed[T](label: str, work: Callable[[], T]) -> T:
    start = cpu_time()
    result = work()
    print(f"{label}: {cpu_time() - start:.2f} CPU s")
    return result


def ngram_weights(lm: LanguageModel) -> dict[str, tuple[float, float]]:
    levels = list_levels(lm.automaton, lm.order)
    weights: dict[str, tuple[float, float]] = {}
    for level, texts in zip(levels, spell(levels, [*map(escape, lm.words), *MARKERS]), strict=True):
        pairs = zip(level.log_probs.tolist(), level.backoffs.tolist(), strict=True)
        weights.update(zip(texts, pairs, strict=True))
    return weights


def compare_models(first: LanguageModel, second: LanguageModel) -> None:
    ours, theirs = ngram_weights(first), ngram_weights(second)
    both = ours.keys() & theirs.keys()
    gaps = np.abs(np.array([ours[text] for text in both]) - np.array([theirs[text] for text in both]))
    probability, backoff = gaps.max(axis=0) / LN_10
    print(f"  {len(both):,} n-grams in both, {len(ours) + len(theirs) - 2 * len(both)} in one only")
    print(f"  largest log10 difference: {probability:.1e} in probability, {backoff:.1e} in back-off weight")


def compare_queries(lm: LanguageModel, sentences: list[list[str]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        timed("Writing ARPA", partial(write_arpa, lm, Path(folder, "lm.arpa")))
        peer = kenlm.Model(f"{folder}/lm.arpa")
    lines, gaps = [" ".join(map(escape, tokens)) for tokens in sentences], []
    for tokens, line in zip(sentences, lines, strict=True):
        state, words = lm.automaton.start, [*lm.ids(tokens).tolist(), lm.automaton.end]
        for word, (expected, _, _) in zip(words, peer.full_scores(line), strict=True):
            weight, state = query(lm.automaton, state, word)
            gaps.append(abs(weight / LN_10 - expected))
    print(f"{len(gaps):,} queries, largest log10 difference from kenlm: {max(gaps):.1e}")

    repeats = QUERIES // len(gaps) + 1
    rows = Ragged.concatenate([Ragged.from_rows(map(lm.ids, sentences))] * repeats)
    lm.score([[]])  # compiles
    timed(f"{repeats * len(gaps):,} queries, ours, from word ids", partial(lm.score_ids, rows))
    timed("The same, kenlm, from strings", lambda: sum(map(peer.score, lines * repeats)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--order", type=int, default=5)
    parser.add_argument("--arpa", type=Path, help="what lmplz estimated from TEXT without pruning")
    parser.add_argument("--lmplz", help="the program, to compare pruned models with")
    args = parser.parse_args()

    corpus = WordCorpus.from_tokens(line.split() for line in read_raw_lines(args.text))
    lm = timed(
        f"Estimating from {len(corpus.sentences.values):,} tokens", partial(estimate, corpus, args.order, ())
    )
    if args.arpa:
        compare_models(lm, timed(f"Reading {args.arpa.name}", partial(read_arpa, args.arpa)))
    for prune in [(0, 0, 1), (1, 1, 2, 3)] if args.lmplz else []:
        pruned = partial(estimate, corpus, args.order, prune)
        ours = timed(f"Pruned at {prune}, ours", pruned)
        compare_models(ours, timed("The same, lmplz and reading its file", partial(pruned, lmplz=args.lmplz)))
    compare_queries(lm, [line.split() for line in read_raw_lines(args.held_out)])


if __name__ == "__main__":
    main()
