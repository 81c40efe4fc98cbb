"""Keeping names. All names have the same contexts, so a mapping would swap one for another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unmt.data.orthography import Orthography
from unmt.data.words import WordCorpus
from unmt.embeddings import spelling
from unmt.embeddings.lexicon import Induction, Lexicon

_FREQUENT = 20  # occurrences from which a name may have a translation, as countries and months do
_SURE = 0.1  # the least p(target | source) * p(source | target) of such a translation
_ALIKE = 0.5  # and its least likeness of spelling: the heroes of two novels are sure matches too


def keep_names(
    induction: Induction, corpora: Sequence[WordCorpus], orthographies: Sequence[Orthography]
) -> Induction:
    """The lexicons without entries for names or for phrases that hold one, so that they pass through.

    A name is a word that has a capital, as most of its translations do. Asking both languages tells names
    from the nouns of a language that capitalises them all.
    """
    forward, backward, quality = induction
    return Induction(
        _without(forward, _names(forward, backward, corpora[0], *orthographies)),
        _without(backward, _names(backward, forward, corpora[1], *orthographies[::-1])),
        quality,
    )


def _names(
    lexicon: Lexicon, reverse: Lexicon, corpus: WordCorpus, source: Orthography, target: Orthography
) -> set[str]:
    def capitals(phrases: list[str], orthography: Orthography) -> np.ndarray:
        return np.array([orthography.forms.get(phrase, "")[:1].isupper() for phrase in phrases])

    def translatable(word: str) -> bool:
        if word not in corpus.index or corpus.counts[corpus.index[word]] < _FREQUENT:
            return False
        best, probability = lexicon.translations(word)[0]
        both, first = spelling.letters([word, best]), np.zeros(1, np.int64)
        alike = spelling.similarity(both, both, first, first + 1).item() >= _ALIKE
        return alike and probability * dict(reverse.translations(best)).get(word, 0) >= _SURE

    rows = lexicon.candidates.row_ids()
    weights = np.exp(lexicon.log_probabilities) * capitals(lexicon.targets, target)[lexicon.candidates.values]
    named = capitals(lexicon.sources, source) & (np.bincount(rows, weights, len(lexicon.sources)) > 0.4)
    return {word for row in np.flatnonzero(named) if not translatable(word := lexicon.sources[row])}


def _without(lexicon: Lexicon, names: set[str]) -> Lexicon:
    kept = np.array([names.isdisjoint(phrase.split()) for phrase in lexicon.sources])
    entries = kept[lexicon.candidates.row_ids()]
    return replace(lexicon, candidates=lexicon.candidates.keep(entries), scores=lexicon.scores[entries])
