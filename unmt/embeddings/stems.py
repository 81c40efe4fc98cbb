"""Unsupervised stemming: the forms of a word pool their counts, and a rare compound joins its last part.

Two words are taken for forms of one if they differ only in a pair of endings that many other pairs of words
differ in (Gaussier 1999). Where both are frequent enough to tell, their contexts must also be alike.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from unmt.data.words import WordCorpus, is_literal
from unmt.embeddings.contexts import BOUNDARY, NEARBY, Contexts, group_by, token_stream
from unmt.embeddings.retrieval import normalize_rows
from unmt.embeddings.spelling import fold_all

_SHORTEST_STEM = 3
_LONGEST_ENDING = 3
_ALTERNATIONS = 200  # pairs of endings kept
_MOST_WORDS = 120_000  # rarer words are left alone
_SAMPLE = 20_000  # frequent words that the endings are learnt from
RELIABLE = 8  # occurrences from which a stem's own contexts are trusted; a rarer compound joins a part
_FREQUENT = 200  # and from which contexts may keep two forms apart: below it they err more than the endings
_CHECKED = 6000  # at most this many words have their contexts compared
_QUANTILE = 0.75  # a form must be nearer to its stem than to this share of the frequent words


def _splits(word: str, shortest: int = _SHORTEST_STEM) -> list[tuple[str, str]]:
    """(stem, ending), the longest stem first."""
    cuts = range(len(word), max(shortest, len(word) - _LONGEST_ENDING) - 1, -1)
    return [(word[:cut], word[cut:]) for cut in cuts]


def _alternations(words: Sequence[str]) -> set[tuple[str, str]]:
    """The pairs of endings that follow the same stem most often, each in both orders."""
    endings = defaultdict(set)
    for word in words[:_SAMPLE]:
        for stem, ending in _splits(word, _SHORTEST_STEM + 1):
            endings[stem].add(ending)
    shared = (combinations(sorted(seen), 2) for seen in endings.values() if len(seen) > 1)
    counts = Counter(pair for pairs in shared for pair in pairs if pair[0][:1] != pair[1][:1])
    common = {pair for pair, count in counts.most_common(_ALTERNATIONS) if count >= 5}
    return common | {(second, first) for first, second in common} | {("", "")}


def _context_check(corpus: WordCorpus, stem_of: NDArray[np.int32]) -> Callable[[int, int], bool]:
    """Whether a word may join a more frequent one: it is rare, or the same stems occur near both."""
    checked = min(int((corpus.counts >= _FREQUENT).sum()), _CHECKED)
    if not checked:
        return lambda word, head: True
    words = token_stream(corpus.sentences)
    contexts = Contexts(np.append(stem_of, np.int32(BOUNDARY))[words], 1000)
    rows = min(max(checked, 500), len(corpus.words))
    counts = contexts.count(group_by(words, np.arange(len(words)), rows), np.ones(rows, np.int64))
    vectors = normalize_rows(contexts.associations(counts)[:, NEARBY])
    thresholds = np.quantile(vectors @ vectors[:500].T, _QUANTILE, axis=1)
    return lambda word, head: word >= checked or vectors[word] @ vectors[head] >= thresholds[word]


def _last_part(word: str, known: Mapping[str, int]) -> int | None:
    """The longest known word that ends this one, if another known word, give or take a link, precedes it."""
    for cut in range(3, len(word) - 3):
        if word[cut:] in known and (word[cut - 1] == "-" or any(s in known for s, _ in _splits(word[:cut]))):
            return known[word[cut:]]
    return None


def _heads(
    splits: Sequence[list[tuple[str, str]]],
    alternations: set[tuple[str, str]],
    counts: NDArray,
    may_join: Callable[[int, int], bool],
) -> NDArray[np.int64]:
    """For each word, the most frequent form of its stem."""
    heads, frequent = list(range(len(counts))), (counts >= _FREQUENT).tolist()
    forms: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)  # stem -> (ending, head)

    def head_of(word: int) -> int:
        for stem, ending in splits[word]:
            for other, head in forms.get(stem, ()):
                if (ending, other) in alternations and may_join(word, head):
                    return head
        return word

    for word, own in enumerate(splits):
        head = heads[word] = head_of(word)
        if head == word or frequent[word]:
            for stem, ending in own:
                forms[stem].append((ending, head))
    return np.array(heads, np.int64)


def _numbered(heads: NDArray[np.int64], counts: NDArray) -> NDArray[np.int32]:
    order = np.argsort(-np.bincount(heads, counts, len(heads)), kind="stable")
    return np.argsort(order).astype(np.int32)[heads]


def find_stems(corpus: WordCorpus) -> NDArray[np.int32]:
    """The stem of each word, as a number from the most frequent stem down."""
    # The empty word has no stem.
    words = fold_all(["" if is_literal(word) else word for word in corpus.words[:_MOST_WORDS]])
    splits, alternations = list(map(_splits, words)), _alternations(words)
    by_spelling = _heads(splits[:_SAMPLE], alternations, corpus.counts, lambda word, head: True)
    may_join = _context_check(corpus, _numbered(by_spelling, corpus.counts))
    heads = _heads(splits, alternations, corpus.counts, may_join)

    totals = np.bincount(heads, corpus.counts, len(words))[: len(words)]
    known = {
        word: head
        for word, head in zip(words[::-1], heads[len(words) - 1 :: -1], strict=True)
        if totals[head] >= RELIABLE
    }
    parents = np.arange(len(heads))
    for head in np.flatnonzero((totals > 0) & (totals < RELIABLE)):
        if (part := _last_part(words[head], known)) is not None:
            parents[head] = part
    return _numbered(parents[heads], corpus.counts)
