"""The first phrase-based model, made of an induced lexicon and a language model (Artetxe et al. 2018, 2019).

It translates from left to right: the lexicon proposes, and the language model chooses. The table's features
are p(source | target), its lexical weight, p(target | source), its lexical weight, and likeness of spelling.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unmt.data.numbering import look_up
from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus
from unmt.embeddings import spelling
from unmt.embeddings.lexicon import Lexicon
from unmt.embeddings.phrases import length_ratio
from unmt.embeddings.transport import log_totals
from unmt.smt.decoder import NARROW, decode
from unmt.smt.lexical import lexical_weights
from unmt.smt.lm import LanguageModel
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.phrase_table import PhraseTable

TABLE_WEIGHTS = (0.27, 0.15, 0.22, 0.18, 0.5)
LM_WEIGHT = 0.5
_LEXICAL_FLOOR = 1e-3
_SAMPLE_TOKENS = 4000  # translated to set the word penalty


def induce_model(
    lexicon: Lexicon, reverse: Lexicon, source: WordCorpus, target: WordCorpus, lm: LanguageModel
) -> PhraseModel:
    """The model for the direction of `lexicon`. `lm` is the target's; word ids are those of the corpora."""
    table = induce_table(lexicon, reverse, source, target)
    weights = weight_vector(table, table=TABLE_WEIGHTS, lm=LM_WEIGHT, phrase_penalty=0)
    model = PhraseModel(source.words, target.words, table, lm, weights, distortion_limit=0)
    return fit_length(model, source, length_ratio(source, target))


def induce_table(lexicon: Lexicon, reverse: Lexicon, source: WordCorpus, target: WordCorpus) -> PhraseTable:
    rows, columns = lexicon.candidates.row_ids(), lexicon.candidates.values
    totals = np.append(reverse.log_normalizers, -np.inf)[look_up(reverse.index, lexicon.targets)]
    # The reverse lexicon may lack a pair, or, for a name, the whole target.
    own_totals = log_totals(lexicon.scores, columns, len(lexicon.targets))
    backward = lexicon.scores - np.maximum(totals, own_totals)[columns]
    alike = spelling.kinship(
        spelling.letters(lexicon.sources), spelling.letters(lexicon.targets), rows, columns
    )

    sources, targets = _word_ids(lexicon.sources, source), _word_ids(lexicon.targets, target)
    usable = (_known(sources) & (sources.lengths > 0))[rows] & _known(targets)[columns]
    sources, targets = sources.take(rows[usable]), targets.take(columns[usable])
    backward_words = _word_probabilities(reverse, target, source)
    forward_words = _word_probabilities(lexicon, source, target)
    features = [
        backward[usable],
        lexical_weights(backward_words, targets, sources, _LEXICAL_FLOOR),
        lexicon.log_probabilities[usable],
        lexical_weights(forward_words, sources, targets, _LEXICAL_FLOOR),
        alike[usable],
    ]
    return PhraseTable.build(sources, targets, np.column_stack(features))


def _word_ids(phrases: list[str], corpus: WordCorpus) -> Ragged:
    lengths = np.fromiter(map(len, map(str.split, phrases)), np.int64)
    return Ragged(look_up(corpus.index, " ".join(phrases).split()), offsets_of(lengths))


def _known(phrases: Ragged) -> NDArray[np.bool_]:
    """Which phrases have only words of the corpus. Vectors from a file may bring others."""
    return phrases.keep(phrases.values < 0).lengths == 0


def _word_probabilities(lexicon: Lexicon, source: WordCorpus, target: WordCorpus) -> sparse.csr_array:
    """p(target word | source word), from the entries without n-grams. The last row and column are no word."""

    def ids(phrases: list[str], corpus: WordCorpus) -> NDArray[np.int32]:
        return look_up(corpus.index | {"": len(corpus.words)}, phrases)

    entries = lexicon.candidates.row_ids()
    rows, columns = (
        ids(lexicon.sources, source)[entries],
        ids(lexicon.targets, target)[lexicon.candidates.values],
    )
    words = (rows >= 0) & (columns >= 0)
    rows, columns = rows[words], columns[words]
    weights = np.exp(lexicon.log_probabilities, dtype=np.float64)[words] + 1e-30
    shape = (len(source.words) + 1, len(target.words) + 1)
    return sparse.csr_array((weights / np.bincount(rows, weights)[rows], (rows, columns)), shape=shape)


def fit_length(model: PhraseModel, source: WordCorpus, ratio: float) -> PhraseModel:
    """The model with the word penalty at which a sample's translation is `ratio` times as long as it."""
    step = max(1, len(source.sentences.values) // _SAMPLE_TOKENS)
    sample = source.sample(np.arange(0, len(source.sentences), step))
    low, high = -4.0, 2.0
    for _ in range(7):
        model = model.with_weights(word_penalty=(middle := (low + high) / 2))
        too_long = len(decode(model, sample, NARROW).tokens.values) > ratio * len(sample.sentences.values)
        low, high = (middle, high) if too_long else (low, middle)
    return model
