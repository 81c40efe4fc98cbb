"""BLEU and chrF on raw text, by sacreBLEU."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import regex
from sacrebleu.metrics import BLEU, CHRF

from unmt.data.devanagari import has_devanagari
from unmt.data.words import UNSPACED_CHARACTER

_HAN = regex.compile(r"\p{Han}")


class Scores(TypedDict):
    bleu: float  # lower-cased, as `sacrebleu -lc` gives it
    bleu_cased: float
    chrf: float
    signature: str  # of `bleu`
    chrf_signature: str


def score(translations: Sequence[str], references: Sequence[str], language: str = "") -> Scores:
    if len(translations) != len(references):  # sacreBLEU would drop the surplus silently
        raise ValueError(f"{len(translations)} translations but {len(references)} references")
    lower, cased = (bleu_metric(references, language, lowercase) for lowercase in (True, False))
    characters = CHRF(references=[references])
    return Scores(
        bleu=round(lower.corpus_score(translations, None).score, 2),
        bleu_cased=round(cased.corpus_score(translations, None).score, 2),
        chrf=round(characters.corpus_score(translations, None).score, 2),
        signature=str(lower.get_signature()),
        chrf_signature=str(characters.get_signature()),
    )


def bleu_metric(references: Sequence[str], language: str, lowercase: bool = True) -> BLEU:
    tokenizer = unspaced_tokenizer(references, language)
    if 2 * sum(map(has_devanagari, references)) > len(references):
        tokenizer = "intl"  # 13a would leave the danda on the last word
    return BLEU(lowercase=lowercase, force=True, tokenize=tokenizer, references=[references])


def unspaced_tokenizer(references: Sequence[str], language: str) -> str | None:
    """sacreBLEU's own for Chinese, and characters for other scripts without spaces, whatever the language is called."""
    text = "".join("".join(references).split())
    unspaced = "".join(UNSPACED_CHARACTER.findall(text))
    if 2 * len(unspaced) <= len(text):
        return {"zh": "zh", "ja": "char"}.get(language)
    return "zh" if len(_HAN.findall(unspaced)) > 0.9 * len(unspaced) else "char"


def signatures(results: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Those that the results have, each once, with its measure's name."""
    names = {"signature": "BLEU", "chrf_signature": "chrF"}
    return sorted({(name, result[key]) for result in results for key, name in names.items() if key in result})


def chrf(translations: Sequence[str], references: Sequence[str]) -> float:
    return CHRF().corpus_score(translations, [references]).score
