"""Several systems on one test set: sacreBLEU's paired bootstrap (Koehn 2004), and the BLEU of older papers.

We depart from sacreBLEU where it would give its least p without cause: equal scores get 1, and a few lines get none.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from unmt.evaluation.diagnostics import diagnose
from unmt.evaluation.scores import bleu_metric, chrf, score, unspaced_tokenizer

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
MOST_DRAWS = 10_000_000  # resamples times lines: sacreBLEU holds 80 bytes for each
FEWEST_LINES = 20  # for a p-value: resamples of a handful of lines hardly differ
ALIKE = 30  # chrF against the source, below which an output is unlike both sides
GLANCE = 200  # lines that show an output to be in the wrong language

Lines = Sequence[str]


def compare(outputs: Mapping[str, Lines], sources: Lines, references: Lines, language: str) -> dict[str, Any]:
    """The first of `outputs` is the baseline. Intervals are half-widths, at 95%."""
    systems: dict[str, dict[str, Any]] = {
        name: dict(score(lines, references, language)) for name, lines in outputs.items()
    }
    metrics = {"bleu": bleu_metric(references, language), "chrf": CHRF(references=[references])}
    resamples = max(FEWEST_RESAMPLES, min(RESAMPLES, MOST_DRAWS // len(references)))
    signatures, results = PairedTest(list(outputs.items()), metrics, None, "bs", resamples)()
    for key, column in zip(metrics, signatures, strict=True):
        found: list[Any] = results[column]
        for system, result in zip(systems.values(), found, strict=True):
            p = result.p_value and (1.0 if result.score == found[0].score else round(result.p_value, 4))
            system |= {
                f"{key}_ci": round(float(result.ci), 2),
                f"{key}_p": p if len(references) >= FEWEST_LINES else None,
            }
    for system, lines, tokenized in zip(
        systems.values(), outputs.values(), _tokenized_bleu(outputs, references, language), strict=True
    ):
        system |= tokenized | {"copy_rate": round(diagnose(sources, lines, ()).copy_rate, 4)}
    return {
        "lines": len(references),
        "baseline": next(iter(outputs)),
        "signatures": dict(zip(("BLEU", "chrF"), map(str, signatures.values()), strict=True)),
        "systems": systems,
    }


def doubts(lines: Lines, sources: Lines, references: Lines) -> list[str]:
    """Signs that a score says less of the system than of how its output was made or saved."""
    found = []
    if chrf(lines[:GLANCE], sources[:GLANCE]) > max(ALIKE, chrf(lines[:GLANCE], references[:GLANCE])):
        found.append("it is more like the source than the reference: untranslated, or of the other direction")
    elif fault := diagnose(sources, lines, ()).fault:
        found.append(fault)
    if blank := sum(bool(source) and not line for source, line in zip(sources, lines, strict=True)):
        found.append(f"{blank:,} of its lines are blank, and count as empty translations")
    split, expected = (
        sum(line.endswith(" .") or "@@ " in line for line in side) for side in (lines, references)
    )
    if split > expected + len(lines) / 4:
        found.append("it looks tokenised or split into subwords, and the scores expect plain text")
    return found


def _tokenized_bleu(outputs: Mapping[str, Lines], references: Lines, language: str) -> list[dict[str, float]]:
    """As Moses' normalize-punctuation.perl, tokenizer.perl and multi-bleu.perl give it, with and without -lc."""
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # here, as it compiles its patterns on import

    normalizer, tokenizer = MosesPunctNormalizer(language), MosesTokenizer(language)

    @cache
    def tokens(line: str) -> str:
        return tokenizer.tokenize(normalizer.normalize(line), escape=False, return_str=True)

    splitter = unspaced_tokenizer(references, language) or "none"
    expected = [list(map(tokens, references))]
    metrics = {
        key: BLEU(lowercase, force=True, tokenize=splitter, smooth_method="none", references=expected)
        for key, lowercase in (("bleu_tokenized", True), ("bleu_tokenized_cased", False))
    }
    return [
        {
            key: round(bleu.corpus_score(list(map(tokens, lines)), None).score, 2)
            for key, bleu in metrics.items()
        }
        for lines in outputs.values()
    ]
