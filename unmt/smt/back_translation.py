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
    """The sentences and their translations."""
    parts = []
    for ends in blocks(len(corpus.sentences), _SENTENCES_PER_STEP):
        parts.append(decode(model, corpus.sample(np.arange(*ends)), NARROW).tokens)
        progress.update(len(parts[-1]))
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
        # One after the other: two models at once would crowd each other out of the processor's cache.
        (real_a, made_b), (real_b, made_a) = _pairs(models[0], a, progress), _pairs(models[1], b, progress)
    repeated = [real] * min(_MOST_REPEATS, -(-total // len(real[0]))) if real else []
    sides = zip((real_a, made_b), *repeated, (made_a, real_b), strict=True)
    all_a, all_b = map(Ragged.concatenate, sides)
    return SyntheticText(all_a, all_b, len(all_a) - len(made_a), len(all_b) - len(made_b))
