"""A synthetic corpus: a seeded, model-written grammar that says the same thing in Czech, German and English.

`meanings` draws what a sentence says from `vocabulary`, and one realiser per language puts it into words.
"""

from random import Random

from unmt.corpora.demo import czech, english, german
from unmt.corpora.demo.meanings import draw_sentence

_REALISERS = {"cs": czech.realise, "de": german.realise, "en": english.realise}
LANGUAGES = tuple(_REALISERS)
MAX_WORDS = 14


def generate(count: int, seed: int) -> dict[str, list[str]]:
    """`count` line-aligned sentences per language, in random order and with no repeat within a language."""
    rng = Random(seed)
    rows: list[list[str]] = []
    seen: set[str] = set()
    while len(rows) < count:
        meaning = draw_sentence(rng)
        row = [realise(meaning) for realise in _REALISERS.values()]
        if seen.isdisjoint(row) and max([text.count(" ") for text in row]) < MAX_WORDS:
            seen.update(row)
            rows.append(row)
    # Likely sentences are used up early, so only a shuffle makes all slices alike. Unlike `shuffle`,
    # `random` is guaranteed to give the same sequence in every Python version.
    rows.sort(key=lambda _: rng.random())
    return {
        language: [f"{row[i][0].upper()}{row[i][1:]}." for row in rows]
        for i, language in enumerate(LANGUAGES)
    }
