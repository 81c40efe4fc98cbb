"""Cut a line into pieces that a model can translate: sentences first, then clauses, words or characters."""

from collections.abc import Callable, Iterable, Iterator

import regex

_END = regex.compile(
    r"""[.!?…]["'\p{Pe}\p{Pf}\p{Pi}]*+ (?![\p{Ll}--\p{Georgian}])"""  # Georgian has no capitals
    r"""|[\p{Sentence_Terminal}\u17d4--.!?]++["\p{Pe}\p{Pf}]* ?""",  # other scripts' stops are never ambiguous
    regex.V1,
)
# A full stop after an ordinal, an initial, a short title or bare consonants ("3.", "J.", "Dr.", "bzw.") ends nothing.
_ABBREVIATION = regex.compile(
    r"(?:^|[ .(])(?:\d{1,2}|\p{Ll}|\p{Lu}\p{Ll}?|[[A-Za-z]--[AEIOUYaeiouy]][[a-z]--[aeiouy]]{1,3})\. $",
    regex.V1,
)
_CUTS = [  # each with the share of either end that it keeps away from
    (regex.compile(pattern), margin)
    for pattern, margin in ((r"[,;:–—] |[，、；]", 0.25), (" ", 0), (r"\X", 0.25))
]
_NO_SPACE_AFTER = regex.compile(r"[。！？，、；]")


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
    candidates = (
        [match.end() for match in cut.finditer(sentence, int(size * margin), size - 1 - int(size * margin))]
        for cut, margin in _CUTS
    )
    breaks = next(filter(None, candidates), [size // 2])
    at = min(breaks, key=lambda at: abs(at - size // 2))
    for half in (sentence[:at].strip(), sentence[at:].strip()):
        yield from split_to_fit(half, fits)


def join_sentences(pieces: Iterable[str]) -> str:
    return "".join(piece if _NO_SPACE_AFTER.match(piece[-1:]) else f"{piece} " for piece in pieces).rstrip()
