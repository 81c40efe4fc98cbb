"""Recognising validation and test sentences in training text."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from unmt.data.sentences import split_sentences
from unmt.data.text import read_lines

MIN_WORDS = 4  # a shorter reference may well be part of another sentence, so it counts only on its own


class References:
    """Holds a sentence that is a reference or has one in it, as when a headline runs on into a paragraph."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._sentences = {sentence for line in lines for sentence in split_sentences(line)}
        self._by_start: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for sentence in self._sentences:
            if len(words := sentence.split()) >= MIN_WORDS:
                self._by_start[tuple(words[:3])].append(f" {sentence} ")

    @classmethod
    def of(cls, files: Iterable[Path]) -> "References":
        return cls(line for path in files for line in read_lines(path))

    def __contains__(self, sentence: object) -> bool:
        if sentence in self._sentences:
            return True
        words, padded = str(sentence).split(), f" {sentence} "
        starts = self._by_start.keys() & zip(words, words[1:], words[2:], strict=False)
        return any(reference in padded for start in starts for reference in self._by_start[start])
