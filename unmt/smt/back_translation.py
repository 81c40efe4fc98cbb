"""Synthetic sentence pairs: real sentences of each language beside a model's translations of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.decoder import NARROW, decode
from unmt.smt.model import PhraseModel
from unmt.smt.real_pairs import RealPairs
from unmt.threads import blocks, thread_map

_SENTENCES_PER_STEP = 20_000  # of the progress bar; an interruption waits for those under way
_MOST_REPEATS = 3  # of a real pair, which says more than a synthetic one


@dataclass(frozen=True, eq=False)
class SyntheticText:
    """Sentence pairs in languages a and b. The first `real_a` are real in a, and the last `real_b` in b.

    A word that was passed through into a language that lacks it has the id after that language's last.
    """

    a: Ragged
    b: Ragged
    real_a: int
    real_b: int


def _translate(models: Sequence[PhraseModel], corpora: Sequence[WordCorpus]) -> list[list[Ragged]]:
    """Each corpus's translation, in parts. Two are under way, so one's serial work overlaps the other's search."""
    steps = [
        (side, *rows) for side in (0, 1) for rows in blocks(len(corpora[side].sentences), _SENTENCES_PER_STEP)
    ]

    def translate(step: tuple[int, int, int]) -> Ragged:
        side, first, last = step
        sentences = corpora[side].sentences.take(np.arange(first, last))
        return decode(models[side], WordCorpus(corpora[side].words, sentences), NARROW).tokens

    parts: list[list[Ragged]] = [[], []]
    total = sum(len(corpus.sentences) for corpus in corpora)
    with tqdm(total=total, desc="back-translating", unit=" sentences", leave=False, disable=None) as progress:
        for (side, *_), part in zip(steps, thread_map(translate, steps, most=2), strict=True):
            parts[side].append(part)
            progress.update(len(part))
    return parts


def _pairs(model: PhraseModel, corpus: WordCorpus, parts: list[Ragged]) -> tuple[Ragged, Ragged]:
    output = Ragged.concatenate(parts)
    np.minimum(output.values, len(model.target_words), out=output.values)
    rows = np.flatnonzero(output.lengths)  # a model may delete every word
    return corpus.sentences.take(rows), output.take(rows)


def back_translate(
    models: tuple[PhraseModel, PhraseModel], a: WordCorpus, b: WordCorpus, real: RealPairs | None = None
) -> SyntheticText:
    """`models` are a -> b and b -> a, and number their words as the corpora do. `real` pairs count for both."""
    total = len(a.sentences) + len(b.sentences)
    (real_a, made_b), (real_b, made_a) = map(_pairs, models, (a, b), _translate(models, (a, b)))
    repeated = [real] * min(_MOST_REPEATS, -(-total // len(real[0]))) if real else []
    sides = zip((real_a, made_b), *repeated, (made_a, real_b), strict=True)
    all_a, all_b = map(Ragged.concatenate, sides)
    return SyntheticText(all_a, all_b, len(all_a) - len(made_a), len(all_b) - len(made_b))
