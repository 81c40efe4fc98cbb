"""Signs of a broken translator that need no reference: copying, the wrong language, and collapse."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from unmt.data.words import count_words, is_word, lower_tokens

MAX_COPY_RATE = 0.8
MIN_DISTINCT = 0.5
MAX_LENGTH_FACTOR = 3.0


@dataclass(frozen=True)
class Diagnostics:
    copy_rate: float  # share of the output's words that stand in their source sentence
    target_language_rate: float  # share of the output's words that the target language's text has
    length_ratio: float  # output words per source word
    distinct: float  # distinct outputs per distinct input

    @property
    def fault(self) -> str | None:
        """Why such a model must not be selected, if it must not."""
        if self.copy_rate > MAX_COPY_RATE:
            return f"it copies {self.copy_rate:.0%} of its words from the source"
        if self.distinct < MIN_DISTINCT:
            return f"only {self.distinct:.0%} of its outputs are distinct"
        if not 1 / MAX_LENGTH_FACTOR <= self.length_ratio <= MAX_LENGTH_FACTOR:
            return f"its output is {self.length_ratio:.2f} times as long as its input"
        return None


def diagnose(sources: Sequence[str], outputs: Sequence[str], target_words: Container[str]) -> Diagnostics:
    """Numbers, addresses and punctuation are meant to be copied, so they do not count as words."""
    source_tokens, output_tokens = [[lower_tokens(line) for line in side] for side in (sources, outputs)]
    words = [
        (token, token in source)
        for source, output in zip(source_tokens, output_tokens, strict=True)
        for token in output
        if is_word(token)
    ]
    return Diagnostics(
        copy_rate=sum(copied for _, copied in words) / max(1, len(words)),
        target_language_rate=sum(word in target_words for word, _ in words) / max(1, len(words)),
        length_ratio=sum(map(count_words, outputs)) / max(1, sum(map(count_words, sources))),
        distinct=len(set(outputs)) / max(1, len(set(sources))),
    )
