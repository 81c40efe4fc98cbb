"""Synthetic sentence pairs: real sentences of each language beside a model's translations of them."""

from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.decoder import NARROW, decode
from unmt.smt.model import PhraseModel
from unmt.smt.real_pairs import RealPairs
from unmt.threads import blocks

_SENTENCES_PER_STEP = 20_000  # of the progress bar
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


def _pairs(model: PhraseModel, corpus: WordCorpus, progress: tqdm) -> tuple[Ragged, Ragged]:
    parts = []
    for first, last in blocks(len(corpus.sentences), _SENTENCES_PER_STEP):
        sentences = corpus.sentences.take(np.arange(first, last))
        parts.append(decode(model, WordCorpus(corpus.words, sentences), NARROW).tokens)
        progress.update(last - first)
    output = Ragged.concatenate(parts)
    np.minimum(output.values, len(model.target_words), out=output.values)
    rows = np.flatnonzero(output.lengths)  # a model may delete every word
    return corpus.sentences.take(rows), output.take(rows)


def back_translate(
    models: tuple[PhraseModel, PhraseModel], a: WordCorpus, b: WordCorpus, real: RealPairs | None = None
) -> SyntheticText:
    """`models` are a -> b and b -> a, and number their words as the corpora do. `real` pairs count for both."""
    total = len(a.sentences) + len(b.sentences)
    with tqdm(total=total, desc="back-translating", unit=" sentences", leave=False, disable=None) as progress:
        (real_a, made_b), (real_b, made_a) = map(_pairs, models, (a, b), (progress, progress))
    repeated = [real] * min(_MOST_REPEATS, -(-total // len(real[0]))) if real else []
    sides = zip((real_a, made_b), *repeated, (made_a, real_b), strict=True)
    all_a, all_b = map(Ragged.concatenate, sides)
    return SyntheticText(all_a, all_b, len(all_a) - len(made_a), len(all_b) - len(made_b))
