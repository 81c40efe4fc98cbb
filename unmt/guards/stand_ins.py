"""Checking that a translation has kept some parts of its source, and putting them back through stand-ins."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, groupby

from unmt.data.words import is_literal, is_punctuation, is_word, lower, lower_tokens, split_chunk

TEXT, LITERAL, NAME = range(3)
Parts = list[tuple[str, int]]  # consecutive stretches of a text, each of one of those kinds

NUMERALS = range(13, 100)  # that may stand in; models spell smaller ones out
_SHORTEST_STEM = 4  # letters
_GLUE = "\b"  # for the spaces inside a name, so that no other part is put there


def spaced_tokens(text: str) -> list[str]:
    return [token for chunk in text.split() for token in (" ", *split_chunk(chunk))][1:]


def runs(tokens: Sequence[str], kinds: Iterable[int]) -> Parts:
    parts, start = [], 0
    for kind, run in groupby(kinds):
        end = start + len(list(run))
        parts.append(("".join(tokens[start:end]), kind))
        start = end
    return parts


def kept_in(translation: str, source: Parts) -> bool:
    """Whether a translation has the source's literals, in any digits, and its names in any form."""
    wanted = Counter(_ascii_digits(text) for text, kind in source if kind == LITERAL)
    found = Counter(_ascii_digits(text) for text, kind in _slots(translation) if kind) if wanted else wanted
    names = [name for text, kind in source if kind == NAME for name in lower_tokens(text)]
    words = lower_tokens(translation) if names else []
    return all(
        (found[text] if is_literal(text) else translation.count(text)) >= n for text, n in wanted.items()
    ) and all(any(_is_form_of(word, name) for word in words) for name in names)


def choose_stand_ins(source: Parts, pools: Mapping[int, Sequence[str]], earlier: str) -> dict[str, str]:
    """A short number that an `earlier` translation kept stands for itself, as grammar may depend on its value."""
    sentence = _ascii_digits(lower("".join(text for text, _ in source)))
    numerals = chain(pools[LITERAL], map(str, count(NUMERALS.stop)))
    free = {LITERAL: numerals, NAME: chain(pools[NAME], numerals)}
    return {
        text: text
        if text.isdecimal() and len(text) <= 2 and kept_in(earlier, [(text, kind)])
        else next(other for other in free[kind] if lower(other) not in sentence)
        for text, kind in dict(source).items()
        if kind
    }


def restore(translation: str, source: Parts, stand_ins: Mapping[str, str]) -> tuple[list[str], str]:
    """The parts whose stand-ins were lost, and the text with the originals.

    Each takes its own stand-in's place, else another's, else its place in the source.
    """
    parts = _slots(translation, list(filter(is_word, stand_ins.values())))
    texts = [text for text, _ in parts]
    slots = {i: _ascii_digits(text) for i, (text, kind) in enumerate(parts) if kind}
    missing, length, offset = [], sum(len(text) for text, _ in source), 0
    for text, kind in source:
        if kind:
            if (slot := next((i for i in slots if slots[i] == _ascii_digits(stand_ins[text])), None)) is None:
                missing.append((text, offset / max(1, length - len(text))))
            else:
                texts[slot] = text.replace(" ", _GLUE)
                del slots[slot]
        offset += len(text)
    lost = [text for text, _ in missing]
    for slot in slots:
        texts[slot] = missing.pop(0)[0].replace(" ", _GLUE) if missing else "\0"
    result = "".join(texts).replace(" \0", "").replace("\0", "")
    end = len(result) - (len(result) > 0 and is_punctuation(result[-1]))
    words = result[:end].split()
    for text, place in reversed([(text, round(share * len(words))) for text, share in missing]):
        words.insert(place, text)
    return lost, " ".join(words).replace(_GLUE, " ") + result[end:]


def _ascii_digits(text: str) -> str:
    return text if text.isascii() else "".join(str(int(c)) if c.isdecimal() else c for c in text)


def _is_form_of(word: str, name: str) -> bool:
    """Whether the two differ in an ending at most: a changed last letter, or up to three more."""
    stem = max(_SHORTEST_STEM, min(len(word), len(name)) - 1, max(len(word), len(name)) - 3)
    return word[:stem] == name[:stem]


def _slots(translation: str, words: Sequence[str] = ()) -> Parts:
    """The places of its literals and of the stand-ins `words`, which are put back in their plain form."""
    beginnings = {lower(word)[:_SHORTEST_STEM] for word in words}
    tokens, kinds = spaced_tokens(translation), []
    for i, token in enumerate(tokens):
        kind = TEXT if token == " " or not is_literal(token) else LITERAL
        if beginnings and token != " " and (form := lower(token))[:_SHORTEST_STEM] in beginnings:
            word = next((word for word in words if _is_form_of(form, lower(word))), None)
            tokens[i], kind = (word, NAME) if word else (token, kind)
        kinds.append(kind)
    return runs(tokens, kinds)
