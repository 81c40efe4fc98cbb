"""Cut a line into pieces that a model can translate: sentences first, then clauses, words or characters."""

from collections.abc import Callable, Iterator

import regex

_CLOSERS = r"""["'\p{Pe}\p{Pf}\p{Pi}]*"""
_END = regex.compile(rf"[.!?…؟։።]{_CLOSERS} (?!\p{{Ll}})|[।॥。！？]++{_CLOSERS} ?")
# A full stop after an ordinal, an initial or a short title ("3.", "J.", "Dr.", "z.B.") ends no sentence.
_ABBREVIATION = regex.compile(r"(?r)(?:^|[ .(])(?:\d{1,2}|\p{Ll}|\p{Lu}\p{Ll}?)\. $")
_CUTS = [regex.compile(pattern) for pattern in (r"[,;:–—] |[，、；]", " ", r"\X")]


def split_sentences(line: str) -> list[str]:
    """The sentences of a normalised line."""
    sentences, start = [], 0
    for end in _END.finditer(line):
        if not _ABBREVIATION.search(line[max(0, end.end() - 8) : end.end()]):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
    return [*sentences, line[start:]] if line[start:] else sentences


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve a sentence at the gentlest break near its middle until every piece fits."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    size = len(sentence)
    candidates = ([m.end() for m in cut.finditer(sentence, size // 4, size - size // 4)] for cut in _CUTS)
    breaks = next(filter(None, ([at for at in found if at < size] for found in candidates)), [size // 2])
    at = min(breaks, key=lambda at: abs(at - size // 2))
    for half in (sentence[:at].strip(), sentence[at:].strip()):
        yield from split_to_fit(half, fits)
