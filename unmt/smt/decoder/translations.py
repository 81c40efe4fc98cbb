"""What the decoder returns: n-best lists of many sentences in flat arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged, offsets_of
from unmt.data.words import WordCorpus


@dataclass(frozen=True, eq=False)
class Translations:
    """Every sentence has at least one hypothesis. Its hypotheses differ as strings and come best first."""

    words: list[str]  # the model's target words, then the input corpus's words that are not among them
    offsets: NDArray[np.int64]  # sentence i has hypotheses offsets[i]:offsets[i + 1]
    tokens: Ragged  # [hypotheses], ids into `words`
    features: NDArray[np.float64]  # [hypotheses, features]
    scores: NDArray[np.float64]  # [hypotheses], equal to features @ weights
    segments: Ragged  # [hypotheses], three numbers per phrase; see `spans`

    @classmethod
    def concatenate(cls, parts: list["Translations"]) -> "Translations":
        return cls(
            parts[0].words,
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            Ragged.concatenate([part.tokens for part in parts]),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.scores for part in parts]),
            Ragged.concatenate([part.segments for part in parts]),
        )

    def __len__(self) -> int:
        """The number of sentences."""
        return len(self.offsets) - 1

    def hypotheses(self, sentence: int) -> range:
        return range(self.offsets[sentence], self.offsets[sentence + 1])

    def text(self, hypothesis: int) -> list[str]:
        return [self.words[word] for word in self.tokens[hypothesis].tolist()]

    def spans(self, hypothesis: int) -> NDArray[np.int32]:
        """[phrases, 3], in output order: first source position, one past the last, and words put out."""
        return self.segments[hypothesis].reshape(-1, 3)

    def best(self) -> WordCorpus:
        """The best translation of each sentence."""
        return WordCorpus(self.words, self.tokens.take(self.offsets[:-1]))

    def best_tokens(self) -> list[list[str]]:
        return [self.text(hypothesis) for hypothesis in self.offsets[:-1]]
