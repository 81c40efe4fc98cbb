"""Seeds for the lexicon from an encoder's vectors of single words."""

import numpy as np

from unmt.data.words import lower
from unmt.embeddings.retrieval import NEIGHBOURHOOD, exact_search
from unmt.embeddings.seeds import ENTRY, Seeds
from unmt.embeddings.vectors import Vectors
from unmt.encoders.candidates import Candidates

_TEMPERATURE = 0.04  # of the softmax over a word's candidates
_LEAST = 0.03  # probability of a pair that is kept


def likely_pairs(a: Vectors, b: Vectors) -> Seeds:
    """The words are in their usual case. A pair that both its words are sure of is worth a dictionary's entry.

    Pairs of two words with capitals are left out: to an encoder all names are much alike.
    """
    candidates = Candidates.find(a.matrix, b.matrix, exact_search)
    weights = np.exp((candidates.similarities - candidates.neighbourhoods(NEIGHBOURHOOD)) / _TEMPERATURE)
    rows, columns = candidates.pairs
    probabilities = weights / np.sqrt(
        np.bincount(rows, weights)[rows] * np.bincount(columns, weights)[columns]
    )
    a_capitals, b_capitals = (np.array([word[0].isupper() for word in side.phrases]) for side in (a, b))
    kept = (probabilities >= _LEAST) & ~(a_capitals[rows] & b_capitals[columns])
    pairs = [(lower(a.phrases[i]), lower(b.phrases[j])) for i, j in candidates.pairs[:, kept].T]
    return Seeds(pairs, (ENTRY * probabilities[kept]).tolist())
