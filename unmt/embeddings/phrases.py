"""The words and frequent n-grams of a corpus that get lexicon entries, and the stems they are forms of."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.embeddings.contexts import BOUNDARY, group_by, token_stream

_MIN_WORD = 2  # occurrences of a stem
_MIN_NGRAM = 5  # of an n-gram of stems
_MIN_NGRAM_FORM = 2


@dataclass(frozen=True, eq=False)
class Phrases:
    names: list[str]  # for a stem, its most frequent form, if it has one listed
    starts: Ragged  # where each phrase occurs in the corpus's `token_stream`
    widths: NDArray[np.int64]  # tokens in each

    @property
    def counts(self) -> NDArray[np.int64]:
        return self.starts.lengths


@dataclass(frozen=True, eq=False)
class Inventory:
    """`forms` and `stems` list the words, then the longer n-grams, each from the most frequent down."""

    stream: NDArray[np.int32]  # the corpus as stems
    forms: Phrases
    stems: Phrases
    stem_of: NDArray[np.int64]  # for each form
    members: Ragged  # the forms of each stem, the most frequent first

    @classmethod
    def collect(cls, corpus: WordCorpus, stem_of: NDArray[np.int32], limits: list[int]) -> "Inventory":
        """The `limits[n - 1]` most frequent n-grams of stems, and the forms that they take."""
        words = token_stream(corpus.sentences)
        stream = np.where(words == BOUNDARY, BOUNDARY, stem_of[words]).astype(np.int32)
        starts: NDArray = np.flatnonzero(words != BOUNDARY).astype(np.int32)
        stems, forms = np.zeros((2, len(starts)), np.int64)  # at each start, the n-gram's number
        names: list[str] = []
        widths: list[int] = []
        stem_starts, form_starts, parents = [], [], []
        for width, limit in enumerate(limits, 1):
            inside = words[starts + width - 1] != BOUNDARY
            starts, stems, forms = starts[inside], stems[inside], forms[inside]
            stems, counts = _rank(stems * len(stem_of) + stream[starts + width - 1])
            kept = min(limit, int((counts >= (_MIN_WORD if width == 1 else _MIN_NGRAM)).sum()))
            starts, stems, forms = (values[stems < kept] for values in (starts, stems, forms))
            forms, counts = _rank(forms * len(stem_of) + words[starts + width - 1])

            listed = int((counts >= (1 if width == 1 else _MIN_NGRAM_FORM)).sum())
            form_starts.append(group_by(forms, starts, listed))
            first = form_starts[-1].values[form_starts[-1].offsets[:-1]]
            columns = (map(corpus.words.__getitem__, words[first + i].tolist()) for i in range(width))
            names += map(" ".join, zip(*columns, strict=True))
            parents.append(stems[np.searchsorted(starts, first)] + len(widths))
            stem_starts.append(group_by(stems, starts, kept))
            widths += [width] * kept
        parent, stem_widths = np.concatenate(parents), np.array(widths, np.int64)
        members = group_by(parent, np.arange(len(parent)), len(widths))
        return cls(
            stream,
            Phrases(names, Ragged.concatenate(form_starts), stem_widths[parent]),
            Phrases(
                [
                    names[members.values[start]] if start < stop else ""
                    for start, stop in pairwise(members.offsets.tolist())
                ],
                Ragged.concatenate(stem_starts),
                stem_widths,
            ),
            parent,
            members,
        )

    @property
    def stem_numbers(self) -> dict[str, int]:
        """The stem of each form, by name."""
        return dict(zip(self.forms.names, self.stem_of.tolist(), strict=True))


def length_ratio(source: WordCorpus, target: WordCorpus) -> float:
    """Target words per source word in a translation, estimated without one.

    The mean sentence lengths tell it if the corpora are of one kind. As they need not be, the ratio is held
    near the one at which both sides carry the same information, going by the entropy of their words.
    """

    def entropy(corpus: WordCorpus) -> float:
        shares = corpus.counts[corpus.counts > 0] / corpus.counts.sum()
        return max(float(-shares @ np.log(shares)), 1.0)

    def mean_length(corpus: WordCorpus) -> float:
        return len(corpus.sentences.values) / len(corpus.sentences)

    even = entropy(source) / entropy(target)
    return float(np.clip(mean_length(target) / mean_length(source), even / 1.1, even * 1.1))


def _rank(keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Keys renumbered from the most frequent down, and the count of each number."""
    distinct, counts = np.unique(keys, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return np.argsort(order)[np.searchsorted(distinct, keys)], counts[order]
