"""A lexicon from two monolingual corpora, by matching co-occurrence counts (after Wang 2023)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from unmt.data.words import WordCorpus
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.retrieval import csls, csls_neighbours, normalize_rows


@dataclass(frozen=True)
class CooccurrenceSettings:
    candidates: int = 30  # kept for each phrase


def _counts(corpus: WordCorpus, contexts: int) -> tuple[list[str], sparse.csr_array]:
    ids, sentence = corpus.sentences.values.astype(np.int64), corpus.sentences.row_ids()
    size = len(corpus.words)
    words = min(size, 4000)
    keys = np.where(sentence[1:] == sentence[:-1], ids[:-1] * size + ids[1:], -1)
    unique, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    order = np.argsort(-counts * (unique >= 0), kind="stable")
    best = order[: min(2000, len(order) - 1)]
    names = corpus.words[:words] + [
        f"{corpus.words[k // size]} {corpus.words[k % size]}" for k in unique[best]
    ]
    total = sparse.csr_array((len(names), contexts), dtype=np.float32)
    for rows, length in (
        (np.where(ids < words, ids, len(names)), 1),
        (words + np.argsort(order)[inverse], 2),
    ):
        at = np.flatnonzero(rows < len(names))
        for offset in (*range(-5, 0), *range(length, length + 5)):
            near = np.clip(at + offset, 0, len(ids) - 1)
            ok = (sentence[near] == sentence[at]) & (ids[near] < contexts)
            ones = np.ones(ok.sum(), np.float32)
            total += sparse.csr_array((ones, (rows[at[ok]], ids[near[ok]])), shape=total.shape)
    return names, total


def induce(a: WordCorpus, b: WordCorpus, settings: CooccurrenceSettings, seed: int) -> Induction:
    size = min(1000, len(a.words), len(b.words))
    (a_names, a_counts), (b_names, b_counts) = _counts(a, size), _counts(b, size)
    x, y = np.sqrt(a_counts.toarray()), np.sqrt(b_counts.toarray())
    n = min(300, size)
    start = [normalize_rows(np.sort(normalize_rows(m[:n, :n]), axis=1)) for m in (x, y)]
    scores = csls(start[0] @ start[1].T)
    for n in [min(300, size)] * 30 + [min(600, size)] * 8 + [size] * 3:
        left = np.concatenate([np.arange(len(scores)), scores.argmax(0)])
        right = np.concatenate([scores.argmax(1), np.arange(len(scores))])
        scores = csls(normalize_rows(x[:n, left]) @ normalize_rows(y[:n, right]).T)
    forward, backward = csls_neighbours(
        normalize_rows(x[:, left]), normalize_rows(y[:, right]), settings.candidates
    )
    return Induction(
        Lexicon.from_neighbours(a_names, b_names, forward, 0.03),
        Lexicon.from_neighbours(b_names, a_names, backward, 0.03),
        float(scores.max(1).mean()),
    )
