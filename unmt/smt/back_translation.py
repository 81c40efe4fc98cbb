"""Synthetic sentence pairs: real sentences of each language beside a model's translations of them."""

from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.decoder import NARROW, decode
from unmt.smt.model import PhraseModel
from unmt.smt.threads import blocks

_SENTENCES_PER_STEP = 20_000  # of the progress bar


@dataclass(frozen=True, eq=False)
class SyntheticText:
    """Sentence pairs in languages a and b. The first `real_a` are real in a, and the others in b.

    A word that was passed through into a language that lacks it has the id after that language's last.
    """

    a: Ragged
    b: Ragged
    real_a: int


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


def back_translate(models: tuple[PhraseModel, PhraseModel], a: WordCorpus, b: WordCorpus) -> SyntheticText:
    """`models` are a -> b and b -> a, and number their words as the corpora do."""
    total = len(a.sentences) + len(b.sentences)
    with tqdm(total=total, desc="back-translating", unit=" sentences", leave=False, disable=None) as progress:
        real_a, made_b = _pairs(models[0], a, progress)
        real_b, made_a = _pairs(models[1], b, progress)
    return SyntheticText(
        Ragged.concatenate([real_a, made_a]), Ragged.concatenate([made_b, real_b]), len(real_a)
    )
