"""Unsupervised stemming: the forms of a word pool their counts, and a rare compound joins its last part.

Two words are taken for forms of one if they differ only in a pair of endings that many other pairs of words
differ in (Gaussier 1999). Where both are frequent enough to tell, their contexts must also be alike.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from unmt.data.numbering import Numbering, index_of, look_up
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus, is_literal
from unmt.embeddings.contexts import BOUNDARY, NEARBY, Contexts, group_by, token_stream
from unmt.embeddings.retrieval import Matrix, normalize_rows
from unmt.embeddings.spelling import fold_all

_SHORTEST_STEM = 3
_LONGEST_ENDING = 3
_WAYS = _LONGEST_ENDING + 1  # to split a word
_ALTERNATIONS = 200  # pairs of endings kept
_MOST_WORDS = 120_000  # rarer words are left alone
_SAMPLE = 20_000  # frequent words that the endings are learnt from
RELIABLE = 8  # occurrences from which a stem's own contexts are trusted; a rarer compound joins a part
_FREQUENT = 200  # and from which contexts may keep two forms apart: below it they err more than the endings
_CHECKED = 6000  # at most this many words have their contexts compared
_QUANTILE = 0.75  # a form must be nearer to its stem than to this share of the frequent words


class _Splits(NamedTuple):
    """Each word as a stem and an ending, in every way, the longest stem first. Arrays are [words, ways]."""

    sizes: NDArray[np.int64]  # of the stems
    stems: NDArray[np.int32]  # numbered as they come; -1 for one that is too short
    endings: NDArray[np.int32]  # places in `spellings`
    spellings: list[str]  # sorted

    @classmethod
    def of(cls, words: Sequence[str]) -> "_Splits":
        sizes = np.fromiter(map(len, words), np.int64)[:, None] - np.arange(_WAYS)
        cuts, repeated = sizes.ravel().tolist(), np.array(words, object).repeat(_WAYS).tolist()
        stems = Numbering().of([word[:cut] for word, cut in zip(repeated, cuts, strict=True)])
        endings = [word[cut:] for word, cut in zip(repeated, cuts, strict=True)]
        spellings = sorted({"", *endings})
        stems = np.where(sizes >= _SHORTEST_STEM, stems.reshape(sizes.shape), -1)
        return cls(sizes, stems, look_up(index_of(spellings), endings).reshape(sizes.shape), spellings)

    def by_stem(self, values: NDArray, shortest: int = _SHORTEST_STEM) -> Ragged:
        """`values` are for the first so many words."""
        stems = np.where(self.sizes >= shortest, self.stems, -1)[: len(values)]
        return group_by(stems.ravel(), values.ravel(), self.stems.size)


class _Alternations(NamedTuple):
    """The pairs of endings that follow the same stem most often."""

    endings: NDArray[np.int64]  # [words, ways] rows of `allowed`; 0 for an ending that is in no pair
    allowed: NDArray[np.bool_]

    @classmethod
    def learn(cls, splits: _Splits) -> "_Alternations":
        seen, names = splits.by_stem(splits.endings[:_SAMPLE], _SHORTEST_STEM + 1), splits.spellings
        seen = seen.take(np.flatnonzero(seen.lengths > 1))
        counts = Counter(chain.from_iterable(combinations(sorted(set(row.tolist())), 2) for row in seen))
        apart = ((a, b) for (a, b), n in counts.most_common() if n >= 5 and names[a][:1] != names[b][:1])
        pairs = np.array([(0, 0), *islice(apart, _ALTERNATIONS)])  # the empty ending sorts first
        used, rows = np.unique(pairs), np.zeros(len(names), np.int64)
        rows[used] = 1 + np.arange(len(used))
        allowed = np.zeros((len(used) + 1,) * 2, np.bool_)
        allowed[*rows[pairs.T]] = True
        return cls(rows[splits.endings], allowed | allowed.T)


class _Check(NamedTuple):
    """A frequent word may join another only if the same stems occur near both."""

    vectors: Matrix = np.zeros((0, 0), np.float32)
    thresholds: NDArray[np.float64] = np.zeros(0)  # of the cosine, for each word that is checked

    @classmethod
    def of(cls, corpus: WordCorpus, stem_of: NDArray[np.int32]) -> "_Check":
        checked = min(int((corpus.counts >= _FREQUENT).sum()), _CHECKED)
        if not checked:
            return cls()
        words = token_stream(corpus.sentences)
        contexts = Contexts(np.append(stem_of, np.int32(BOUNDARY))[words], 1000)
        rows = min(max(checked, 500), len(corpus.words))
        counts = contexts.count(group_by(words, np.arange(len(words)), rows), np.ones(rows, np.int64))
        vectors = normalize_rows(contexts.associations(counts)[:, NEARBY])
        thresholds = np.quantile(vectors[:checked] @ vectors[:500].T, _QUANTILE, axis=1)
        return cls(np.ascontiguousarray(vectors), thresholds.astype(np.float64))


@njit(cache=True, nogil=True)
def _may_join(check: _Check, word: int, head: int) -> bool:
    if word >= len(check.thresholds):
        return True
    cosine = 0.0
    for i in range(check.vectors.shape[1]):
        cosine += check.vectors[word, i] * check.vectors[head, i]
    return cosine >= check.thresholds[word]


@njit(cache=True, nogil=True)
def _join(
    stems: NDArray,
    forms: NDArray,
    offsets: NDArray,
    alternations: _Alternations,
    check: _Check,
    frequent: NDArray,
    heads: NDArray,
) -> None:
    """A word takes the head of the first form before it that suits it, and that is a head itself or frequent."""
    endings, allowed = alternations
    for word in range(len(stems)):
        for way in range(_WAYS):
            stem = stems[word, way]
            if stem < 0:
                break
            for form in range(offsets[stem], offsets[stem + 1]):
                other, its_way = forms[form] // _WAYS, forms[form] % _WAYS
                if other >= word or heads[word] != word:
                    break
                listed = heads[other] == other or frequent[other]
                if listed and allowed[endings[word, way], endings[other, its_way]]:
                    head = heads[other]
                    if _may_join(check, word, head):
                        heads[word] = head


def _last_part(word: str, known: Mapping[str, int]) -> int | None:
    """The longest known word that ends this one, if another known word, give or take a link, precedes it."""
    for cut in range(3, len(word) - 3):
        if word[cut:] in known:
            firsts = (word[:size] for size in range(max(_SHORTEST_STEM, cut - _LONGEST_ENDING), cut + 1))
            if word[cut - 1] == "-" or any(first in known for first in firsts):
                return known[word[cut:]]
    return None


def _numbered(heads: NDArray[np.int64], counts: NDArray) -> NDArray[np.int32]:
    order = np.argsort(-np.bincount(heads, counts, len(heads)), kind="stable")
    return np.argsort(order).astype(np.int32)[heads]


def find_stems(corpus: WordCorpus) -> NDArray[np.int32]:
    """The stem of each word, as a number from the most frequent stem down."""
    # The empty word has no stem.
    words = fold_all(["" if is_literal(word) else word for word in corpus.words[:_MOST_WORDS]])
    splits = _Splits.of(words)
    forms = splits.by_stem(np.arange(splits.stems.size).reshape(-1, _WAYS))
    alternations, frequent = _Alternations.learn(splits), corpus.counts >= _FREQUENT

    def heads_of(size: int, check: _Check) -> NDArray[np.int64]:
        """For each word, the most frequent form of its stem. Only the first `size` may join another."""
        heads = np.arange(len(corpus.words))
        _join(splits.stems[:size], forms.values, forms.offsets, alternations, check, frequent, heads)
        return heads

    heads = heads_of(len(words), _Check.of(corpus, _numbered(heads_of(_SAMPLE, _Check()), corpus.counts)))

    totals = np.bincount(heads, corpus.counts, len(words))[: len(words)]
    reliable = np.flatnonzero(totals[heads[: len(words)]] >= RELIABLE)[::-1].tolist()
    known = dict(zip(map(words.__getitem__, reliable), heads[reliable].tolist(), strict=True))
    parents = np.arange(len(heads))
    for head in np.flatnonzero((totals > 0) & (totals < RELIABLE)).tolist():
        if (part := _last_part(words[head], known)) is not None:
            parents[head] = part
    return _numbered(parents[heads], corpus.counts)
