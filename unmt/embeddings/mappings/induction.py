"""From two languages' vectors to lexicons: normalise, map, judge the map, retrieve by CSLS."""

from functools import partial
from pathlib import Path

import numpy as np

from unmt.embeddings.device import CPU, Device
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.mappings.base import MappingSettings
from unmt.embeddings.mappings.orthogonal import mutual_matches
from unmt.embeddings.retrieval import Matrix, csls_neighbours, exact_search, faiss_search, unit_rows
from unmt.embeddings.seeds import NO_SEEDS, Seeds
from unmt.embeddings.skipgram import VectorSettings
from unmt.embeddings.vectors import Vectors, read_vectors
from unmt.errors import UserError
from unmt.threads import single_threaded_blas

Language = Vectors | Path  # its vectors, or a word2vec text file of them

JUDGED_WORDS = 2000
SEED_WEIGHT = 4  # in a fit, a sure seed counts as so many of the pairs that the mapping finds itself


def induce(
    a: Language,
    b: Language,
    settings: MappingSettings,
    seed: int,
    seeds: Seeds = NO_SEEDS,
    device: Device = CPU,
) -> Induction:
    """Lexicons for both directions. Raises a UserError, before retrieval, if no mapping is found."""
    first, second, quality = map_vectors(a, b, settings, seed, seeds, device)
    return Induction(*retrieve(first, second, settings, device), quality)


@single_threaded_blas()
def map_vectors(
    a: Language,
    b: Language,
    settings: MappingSettings,
    seed: int,
    seeds: Seeds = NO_SEEDS,
    device: Device = CPU,
) -> tuple[Vectors, Vectors, float]:
    """Both languages' vectors in one space, and the map's `rank_agreement`."""
    first, second = (_vectors_of(language, settings.vectors) for language in (a, b))
    if len(dimensions := {vectors.matrix.shape[1] for vectors in (first, second)}) > 1:
        raise UserError(f"the two languages' vectors differ in dimension: {sorted(dimensions)}")
    first, second = (_normalize(vectors, settings.vocabulary) for vectors in (first, second))
    a_words, b_words = first.single_words(), second.single_words()
    maps = settings.align(
        a_words, b_words, np.random.default_rng(seed), _anchor(a_words, b_words, seeds), device
    )
    quality = rank_agreement(a_words.matrix[:JUDGED_WORDS] @ maps.a, b_words.matrix[:JUDGED_WORDS] @ maps.b)
    if quality < settings.min_quality:
        raise UserError(
            f"no mapping between the languages was found (quality {quality:.2f}, at least "
            f"{settings.min_quality} needed): word vectors need millions of tokens in each language; try "
            "mapping=cooccurrence, or set mapping.min_quality=0 to go on regardless"
        )
    return (
        Vectors(first.phrases, first.matrix @ maps.a),
        Vectors(second.phrases, second.matrix @ maps.b),
        quality,
    )


def retrieve(
    a: Vectors, b: Vectors, settings: MappingSettings, device: Device = CPU
) -> tuple[Lexicon, Lexicon]:
    """The lexicons of vectors that share a space. A GPU searches exactly, whatever the vocabulary."""
    search = faiss_search if settings.faiss and device is CPU else partial(exact_search, device=device)
    forward, backward = csls_neighbours(unit_rows(a.matrix), unit_rows(b.matrix), settings.candidates, search)
    return (
        Lexicon.from_neighbours(a.phrases, b.phrases, forward, settings.temperature),
        Lexicon.from_neighbours(b.phrases, a.phrases, backward, settings.temperature),
    )


def rank_agreement(x: Matrix, y: Matrix) -> float:
    """From 0 to 1, the correlation between the log frequency ranks of words that are mutual neighbours.

    Translations are about equally frequent, and no mapping optimises that. What they do optimise, the
    similarity of neighbours, gets nearly as high in a wrong optimum as in the right one.
    """
    pairs = mutual_matches(unit_rows(x), unit_rows(y), CPU)
    if len(pairs.x) < 3:
        return 0.0
    return max(0.0, float(np.corrcoef(np.log1p(pairs.x), np.log1p(pairs.y))[0, 1]))


def _anchor(a: Vectors, b: Vectors, seeds: Seeds) -> Matrix | None:
    (rows, columns), sure = seeds.among(a.index, b.index)
    return (
        (a.matrix[rows].T * (SEED_WEIGHT * sure).astype(np.float32)) @ b.matrix[columns]
        if len(sure)
        else None
    )


def _vectors_of(language: Language, settings: VectorSettings) -> Vectors:
    if isinstance(language, Path):
        return read_vectors(language, settings.words + settings.bigrams + settings.trigrams).lower_cased()
    return language


def _normalize(vectors: Vectors, vocabulary: int) -> Vectors:
    """Unit length, centred on the words that the mapping works with, unit length again."""
    unit = Vectors(vectors.phrases, unit_rows(vectors.matrix))
    if not len(words := unit.single_words().matrix):
        raise UserError("a mapping needs vectors of single words, and one language has only phrases")
    return Vectors(vectors.phrases, unit_rows(unit.matrix - words[:vocabulary].mean(axis=0)))
