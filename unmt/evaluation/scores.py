"""BLEU and chrF on raw text, by sacreBLEU."""

from collections.abc import Sequence
from typing import TypedDict

from sacrebleu.metrics import BLEU, CHRF

from unmt.data.devanagari import has_devanagari


class Scores(TypedDict):
    bleu: float  # lower-cased, as `sacrebleu -lc` gives it
    bleu_cased: float
    chrf: float
    signature: str  # of `bleu`


def score(translations: Sequence[str], references: Sequence[str], language: str = "") -> Scores:
    """`language` only picks sacreBLEU's own tokeniser for Chinese; Japanese is scored by character."""
    if len(translations) != len(references):  # sacreBLEU would drop the surplus silently
        raise ValueError(f"{len(translations)} translations but {len(references)} references")
    tokenizer = {"zh": "zh", "ja": "char"}.get(language)
    if 2 * sum(map(has_devanagari, references)) > len(references):
        tokenizer = "intl"  # 13a would leave the danda on the last word
    lower, cased = (BLEU(lowercase=lowercase, force=True, tokenize=tokenizer) for lowercase in (True, False))
    return Scores(
        bleu=round(lower.corpus_score(translations, [references]).score, 2),
        bleu_cased=round(cased.corpus_score(translations, [references]).score, 2),
        chrf=round(chrf(translations, references), 2),
        signature=str(lower.get_signature()),
    )


def chrf(translations: Sequence[str], references: Sequence[str]) -> float:
    return CHRF().corpus_score(translations, [references]).score
