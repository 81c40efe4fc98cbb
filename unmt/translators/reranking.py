"""Choosing among a network's and a phrase-based model's translations (after Marie and Fujita 2018).

The network scores the candidates in both directions, as far as it has earned trust, and the phrase-based model
votes with the expected overlap with its own n-best list. The weights are constants: tuning needs references.
"""

from collections import Counter
from collections.abc import Sequence, Sized

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from unmt.data.words import lower_tokens
from unmt.translators.neural import NeuralTranslator
from unmt.translators.phrase_based import PhraseBasedTranslator

PHRASE_CANDIDATES = 16
SHORTLIST = 4  # candidates that are also scored in the reverse direction, which costs the most
LM_WEIGHT, WORD_BONUS = 0.3, 2.0  # beside the network's two log-probabilities
CONSENSUS_WEIGHT = 2.0  # per source word piece
USELESS, RELIABLE = 0.4, 0.6  # of `explained_share`; trust grows from 0 to 1 between them


def explained_share(
    neural: NeuralTranslator, phrase_based: PhraseBasedTranslator, held_out: list[str], src: str, tgt: str
) -> float:
    """How much of the network's cross-entropy on real `tgt` sentences goes when it is given the right source.

    The sources are the phrase-based model's back-translations, so this needs no references.
    """
    sources = phrase_based.translate(held_out, tgt, src)
    right, wrong = (
        neural.log_probabilities(list(zip(given, held_out, strict=True)), src, tgt)[0]
        for given in (sources, sources[1:] + sources[:1])
    )
    scored = np.isfinite(right + wrong)
    return float(1 - right[scored].sum() / wrong[scored].sum()) if scored.any() else 0.0


def trust_in(share: float) -> float:
    return float(np.clip((share - USELESS) / (RELIABLE - USELESS), 0, 1) ** 2)


def rerank(
    neural: NeuralTranslator,
    phrase_based: PhraseBasedTranslator,
    trust: float,
    sentences: list[str],
    src: str,
    tgt: str,
) -> list[str]:
    voters = phrase_based.candidates(sentences, src, tgt, PHRASE_CANDIDATES)
    proposed = neural.faithful_candidates(sentences, src, tgt)
    lists = [
        list(dict.fromkeys([*(text for text, _ in votes), *more]))
        for votes, more in zip(voters, proposed, strict=True)
    ]
    pairs = [(source, text) for source, texts in zip(sentences, lists, strict=True) for text in texts]
    tokens = [lower_tokens(text) for _, text in pairs]
    scores = neural.log_probabilities(pairs, src, tgt)[0]
    scores += LM_WEIGHT * phrase_based.models[src, tgt].lm.score(tokens)
    scores += WORD_BONUS * np.array(list(map(len, tokens)))

    pieces, shortlists = neural.network.vocabulary.encode(sentences, src).lengths + 1, []
    for texts, own, size, votes in zip(lists, _split(trust * scores, lists), pieces, voters, strict=True):
        totals = own + CONSENSUS_WEIGHT * size * _consensus(texts, votes)
        shortlists.append({texts[i]: totals[i] for i in np.argsort(-totals, kind="stable")[:SHORTLIST]})

    pairs = [(text, source) for source, texts in zip(sentences, shortlists, strict=True) for text in texts]
    scores = np.array([total for texts in shortlists for total in texts.values()])
    if (tgt, src) in neural.directions:
        scores += trust * neural.log_probabilities(pairs, tgt, src)[0]
    return [
        list(texts)[own.argmax()] for texts, own in zip(shortlists, _split(scores, shortlists), strict=True)
    ]


def _split(scores: NDArray[np.float64], lists: Sequence[Sized]) -> list[NDArray[np.float64]]:
    return np.split(scores, np.cumsum(list(map(len, lists)))[:-1])


def _consensus(texts: Sequence[str], votes: Sequence[tuple[str, float]]) -> NDArray[np.float64]:
    """Each text's n-gram overlap with the phrase-based candidates, weighted by their probabilities."""
    ngrams = {text: _ngrams(text) for text in texts}
    overlaps = [
        [2 * len(own & ngrams[other]) / (len(own) + len(ngrams[other])) for other, _ in votes]
        for own in ngrams.values()
    ]
    return np.array(overlaps) @ softmax([score for _, score in votes])


def _ngrams(text: str) -> set[tuple[tuple[str, ...], int]]:
    """Up to 4-grams, with repeats numbered."""
    words = tuple(lower_tokens(text))
    counts = Counter(words[i : i + n] for n in range(1, 5) for i in range(len(words) - n + 1))
    return {(ngram, repeat) for ngram, count in counts.items() for repeat in range(count)}
