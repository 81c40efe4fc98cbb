"""A lexicon from two monolingual corpora, by matching co-occurrence counts (after Wang 2023).

We depart from it by matching stems rather than words (`stems`), with three views of the context (`contexts`),
priors from frequency and spelling, and several starts (`matching`). The matched stems span a space for rarer
stems and n-grams (`space`). Its similarities become probabilities (`transport`) of forms (`inflection`).
Any `seeds` are one more prior, both in the matching and in the similarities.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge
from numpy.typing import NDArray
from scipy.sparse import csr_array

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus, is_literal
from unmt.embeddings import spelling
from unmt.embeddings.contexts import Contexts
from unmt.embeddings.device import CPU, Device
from unmt.embeddings.inflection import Paradigms, inflect
from unmt.embeddings.lexicon import Induction
from unmt.embeddings.matching import CORE, Matcher
from unmt.embeddings.phrases import Inventory, Phrases, length_ratio
from unmt.embeddings.retrieval import NEIGHBOURHOOD, Matrix, exact_search, paired_products
from unmt.embeddings.seeds import NO_SEEDS, Seeds
from unmt.embeddings.space import SharedSpace
from unmt.embeddings.stems import RELIABLE, find_stems
from unmt.embeddings.transport import Floats, balance
from unmt.errors import UserError
from unmt.options import Count, Natural
from unmt.threads import single_threaded_blas, thread_map, together

_FEWEST_STEMS = 30
_FREQUENCY_WEIGHT = 0.015  # cosine lost for each factor of e between two frequencies
_MATCHING_SPELLING = 0.1  # cosine gained by the same spelling, among frequent stems
_SPELLING = 0.3  # and among all
_MATCHING_SEED = 0.3  # the same two for a sure seed
_SEED = 0.3
_NGRAM_NEIGHBOURS = 4
_TOKENS_PER_BIGRAM = 50


@dataclass(frozen=True)
class CooccurrenceSettings:
    """The sizes are upper limits for each language; a small corpus gets less."""

    contexts: Annotated[int, Ge(CORE)] = 3000  # stems matched first, which then describe all others
    stems: Annotated[int, Ge(CORE)] = 20_000  # stems with entries; rarer words pass through
    bigrams: Natural = 8000  # bigrams of stems with entries, and a third as many trigrams
    candidates: Count = 30  # translations kept for each word or n-gram
    restarts: Natural = 14  # random starts, besides the two fixed ones
    temperature: Annotated[float, Ge(0.01)] = 0.05  # of the softmax over cosines
    min_quality: float = 0.14  # below this, no mapping was found


@single_threaded_blas()
def induce(
    a: WordCorpus,
    b: WordCorpus,
    settings: CooccurrenceSettings,
    seed: int,
    seeds: Seeds = NO_SEEDS,
    device: Device = CPU,
) -> Induction:
    """Lexicons for both directions. Raises a UserError if the corpora give no mapping."""
    if (fewest := min(int((corpus.counts >= RELIABLE).sum()) for corpus in (a, b))) < _FEWEST_STEMS:
        raise UserError(
            f"no mapping between the languages was found: a corpus has only {fewest} words that occur "
            f"{RELIABLE} times or more; give at least a few thousand sentences in each language"
        )
    inventories = list(thread_map(_inventory, (a, b), (settings, settings)))
    stems = [inventory.stems for inventory in inventories]
    # On one scale: occurrences in a text and in its translation.
    tokens = len(a.sentences.values), len(b.sentences.values) / length_ratio(a, b)
    frequencies = [np.log(stems[side].counts / tokens[side]) for side in (0, 1)]
    seeded, sure = seeds.among(*(inventory.stem_numbers for inventory in inventories))
    known = csr_array((sure, tuple(seeded)), shape=[len(s.names) for s in stems])
    space, quality = _find_space(inventories, frequencies, known, settings, seed, device)

    vectors = [space.embed(side, stems[side], np.arange(len(stems[side].names))) for side in (0, 1)]
    pairs, similarities = _candidates(stems, vectors, frequencies, known, device)
    joint = balance(pairs, similarities / settings.temperature, frequencies, [s.widths == 1 for s in stems])
    languages = list(thread_map(Paradigms.describe, inventories, vectors, (space, space), (0, 1)))
    forward, backward = thread_map(lambda side: inflect(joint, languages, side, settings.candidates), (0, 1))
    return Induction(forward, backward, quality)


def _inventory(corpus: WordCorpus, settings: CooccurrenceSettings) -> Inventory:
    bigrams = min(settings.bigrams, len(corpus.sentences.values) // _TOKENS_PER_BIGRAM)
    return Inventory.collect(corpus, find_stems(corpus), [settings.stems, bigrams, bigrams // 3])


def _find_space(
    inventories: list[Inventory],
    frequencies: list[Floats],
    known: csr_array,
    settings: CooccurrenceSettings,
    seed: int,
    device: Device,
) -> tuple[SharedSpace, float]:
    stems = [inventory.stems for inventory in inventories]
    size = min(settings.contexts, *(int(((s.counts >= RELIABLE) & (s.widths == 1)).sum()) for s in stems))
    contexts = [Contexts(inventory.stream, size) for inventory in inventories]
    associations = list(thread_map(lambda context: context.associations(context.count_words(size)), contexts))
    a_letters, b_letters = (spelling.letters(s.names[:size]) for s in stems)

    def likeness(rows: slice) -> Matrix:
        pairs = np.mgrid[rows, :size].reshape(2, -1)
        return spelling.kinship(a_letters, b_letters, *pairs).reshape(-1, size)

    alike = np.vstack(CPU.map(likeness, CPU.tasks(size, size)))
    prior = _MATCHING_SPELLING * alike - _FREQUENCY_WEIGHT * abs(
        frequencies[0][:size, None] - frequencies[1][:size]
    )
    prior += _MATCHING_SEED * known[:size, :size].toarray()
    matches, quality = Matcher(associations, prior.astype(np.float32), device).run(settings.restarts, seed)
    if quality < settings.min_quality:
        raise UserError(
            f"no mapping between the languages was found (quality {quality:.2f}, at least "
            f"{settings.min_quality} needed): give more running text, on like subjects in both languages, "
            "add supervision.dictionary or supervision.pairs, or set mapping.min_quality=0 to go on regardless"
        )
    return SharedSpace.fit(contexts, associations, matches, device), quality


def _candidates(
    stems: list[Phrases], vectors: list[Matrix], frequencies: list[Floats], known: csr_array, device: Device
) -> tuple[NDArray[np.int64], Floats]:
    """The pairs of stems [2, pairs] that are near in the space or in spelling or are seeds, and how alike."""
    (alike_pairs, letters, literal), (found, radii) = together(
        lambda: _spellings(stems), lambda: _nearest(stems, vectors, device)
    )
    found = np.hstack([alike_pairs, np.stack(known.nonzero()), found])
    shape = len(vectors[0]), len(vectors[1])
    pairs = np.stack(np.unravel_index(np.unique(np.ravel_multi_index(tuple(found), shape)), shape))
    i, j = pairs = pairs[:, ~literal[0][pairs[0]] & ~literal[1][pairs[1]]]

    alike, cosines = together(
        lambda: spelling.kinship(letters[0], letters[1], i, j),
        lambda: paired_products(vectors[0], vectors[1], pairs),
    )
    alike *= (stems[0].widths[i] == 1) & (stems[1].widths[j] == 1)
    csls = cosines - (radii[0][i] + radii[1][j]) / 2
    similarities = csls + _SPELLING * alike - _FREQUENCY_WEIGHT * abs(frequencies[0][i] - frequencies[1][j])
    return pairs, similarities + _SEED * known[i, j]


def _nearest(
    stems: list[Phrases], vectors: list[Matrix], device: Device
) -> tuple[NDArray[np.int64], list[Matrix]]:
    """[2, pairs] of each stem with its neighbours, and for each language how near those are on average."""
    found, radii = [], []
    for side in (0, 1):
        words = int((stems[1 - side].widths == 1).sum())
        nearest = exact_search(vectors[side], vectors[1 - side][:words], NEIGHBOURHOOD, device)
        radii.append(nearest.scores.mean(axis=1))
        indices = nearest.indices
        if len(ngrams := vectors[1 - side][words:]):
            indices = np.hstack(
                [indices, words + exact_search(vectors[side], ngrams, _NGRAM_NEIGHBOURS, device).indices]
            )
        queries = np.repeat(np.arange(len(indices)), indices.shape[1])
        found.append(np.stack([indices.ravel(), queries] if side else [queries, indices.ravel()]))
    return np.hstack(found), radii


def _spellings(stems: list[Phrases]) -> tuple[NDArray[np.int64], list[Ragged], list[NDArray[np.bool_]]]:
    """The look-alikes, and for each language the stems' letters and which hold a number or an address."""
    literal = [np.array([any(map(is_literal, name.split())) for name in side.names]) for side in stems]
    return _look_alikes(stems[0], stems[1]), [spelling.letters(side.names) for side in stems], literal


def _look_alikes(a: Phrases, b: Phrases, letters: int = 4, most: int = 10) -> NDArray[np.int64]:
    """[2, pairs]: words that begin alike. Of many with one beginning, the most frequent."""
    a_beginnings, b_beginnings = (
        [word[:letters] for word in spelling.fold_all(side.names)] for side in (a, b)
    )
    by_beginning = defaultdict(list)
    for j in np.flatnonzero(b.widths == 1).tolist():
        by_beginning[b_beginnings[j]].append(j)
    words = np.flatnonzero(a.widths == 1).tolist()
    pairs = [(i, j) for i in words for j in by_beginning[a_beginnings[i]][:most]]
    return np.array(pairs, np.int64).reshape(-1, 2).T
