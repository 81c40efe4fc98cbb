"""Cut a line into pieces that a model can translate: sentences first, then clauses, words or characters."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import regex

from unmt.data.devanagari import CONSONANTS, LETTERS, NUKTA, VIRAMA, has_devanagari

_STOP = r"[\p{Sentence_Terminal}\u17d4--.!?]"  # other scripts' stops are never ambiguous
_END = regex.compile(
    rf"""[.!?…]["'\p{{Pe}}\p{{Pf}}\p{{Pi}}]*+ (?![\p{{Ll}}--\p{{Georgian}}]|{_STOP})"""  # Georgian has no capitals
    # A verse's number stands between dandas, and a closing quote may stand apart as the danda does.
    rf"""|{_STOP}++(?: ?\d+ ?॥)?+(?:["']| ?[\p{{Pe}}\p{{Pf}}])*+ ?+(?![,;]|{_STOP})""",
    regex.V1,
)
# A full stop after an ordinal, an initial, a short title or bare consonants ("3.", "J.", "Dr.", "bzw.") ends nothing.
_ABBREVIATION = regex.compile(
    r"(?:^|[ .(])(?:\d{1,2}|\p{Ll}|\p{Lu}\p{Ll}?|[[A-Za-z]--[AEIOUYaeiouy]][[a-z]--[aeiouy]]{1,3})\. $",
    regex.V1,
)
# In Devanagari a sentence's last word may be as short as an abbreviation, but then it has a long vowel: है, था, की.
_CONSONANT = f"[{CONSONANTS}]{NUKTA}?"
_DEVANAGARI_ABBREVIATION = (  # slow to compile, so that is left to its first use
    rf"(?:\.[{LETTERS}]+"  # यू.एस.
    rf"|(?:^|\. )[{LETTERS}]{{1,4}}"  # too short for a sentence
    rf"|[ (]{_CONSONANT}(?:[\u093f\u0941\u0949]?\u0902?|{VIRAMA}{_CONSONANT}\p{{M}})"  # डॉ. पं. प्रो.
    rf"|[ (][\u0905-\u0914](?:{_CONSONANT})?"  # ई. एस.
    r")\. $"
)
_INITIAL = regex.compile(rf"[{LETTERS}]{{1,2}}\. ")
_CLOSER = r"""["'\p{Pe}\p{Pf}]"""
_FULL_STOP = regex.compile(rf"\.{_CLOSER}* ?$")
_QUOTED_QUESTION = regex.compile(rf"[?!]{_CLOSER}+ $")
_SYLLABLE_END = r"\X(?<![\p{Canonical_Combining_Class=Virama}\u200d])(?=\P{M})"  # never inside a conjunct
_CUTS = [  # each with the share of either end that it keeps away from
    (regex.compile(pattern), margin)
    for pattern, margin in (
        (rf"[,;:–—] |[，、；]|[{LETTERS}]\. ", 0.25),
        (" (?![।॥])", 0),
        (_SYLLABLE_END, 0.25),
        (_SYLLABLE_END, 0),
    )
]
_NO_SPACE_AFTER = regex.compile(r"[。！？，、；]")


def split_sentences(line: str) -> list[str]:
    """The sentences of a normalised line."""
    ends = [match.end() for match in _END.finditer(line)]
    ends = [end for end in ends if not _ABBREVIATION.search(line[max(0, end - 8) : end])]
    if ends and has_devanagari(line):
        ends = list(_devanagari_ends(line, ends))
    return [line[start:end].strip() for start, end in pairwise([0, *ends, len(line)]) if start < end]


def _devanagari_ends(line: str, ends: list[int]) -> Iterator[int]:
    """With no capitals to go by, a line's other stops tell whether its full stops end sentences."""
    has_danda, ends_in_full_stop = "।" in line or "॥" in line, _FULL_STOP.search(line[-8:])
    for end in ends:
        before = line[max(0, end - 8) : end]
        if _QUOTED_QUESTION.search(before):  # "…?" उसने पूछा
            certain = not has_devanagari(line[end : end + 1])
        elif not _FULL_STOP.search(before):
            certain = True
        elif has_danda or not has_devanagari(line[max(0, end - 4) : end + 1]):
            certain = not has_danda
        else:
            abbreviates = regex.search(_DEVANAGARI_ABBREVIATION, before) or _INITIAL.match(line, end)
            certain = bool(ends_in_full_stop) and not abbreviates
        if certain:
            yield end


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve a sentence at the gentlest break near its middle until every piece fits."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    size = len(sentence)
    candidates = (_breaks(sentence, cut, int(size * margin)) for cut, margin in _CUTS)
    breaks = next(filter(None, candidates), [size // 2])
    at = min(breaks, key=lambda at: abs(at - size // 2))
    for half in (sentence[:at].strip(), sentence[at:].strip()):
        yield from split_to_fit(half, fits)


def _breaks(sentence: str, cut: regex.Pattern, margin: int) -> list[int]:
    stop = len(sentence) - margin
    return [match.end() for match in cut.finditer(sentence, margin, stop) if match.end() < stop]


def join_sentences(pieces: Iterable[str]) -> str:
    return "".join(piece if _NO_SPACE_AFTER.match(piece[-1:]) else f"{piece} " for piece in pieces).rstrip()
