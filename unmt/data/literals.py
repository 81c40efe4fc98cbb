"""Carrying numbers, addresses and foreign characters through a model that might change, drop or invent them.

Where a translation has not kept them, the source is translated again with short numerals standing in for them,
which even a small model has seen, and the originals are put in the numerals' places.
"""

from collections import Counter
from collections.abc import Callable, Container
from itertools import count, groupby

from unmt.data.words import is_literal, is_punctuation, split_chunk

Parts = list[tuple[str, bool]]  # consecutive stretches of a text, each with whether it must be kept


def translate_keeping_literals(
    translate: Callable[[list[str]], list[str]], sentences: list[str], alphabet: Container[str]
) -> list[str]:
    """`alphabet` holds the source language's lower-case characters. A token with none of them is foreign."""

    def must_keep(token: str) -> bool:
        return is_literal(token) or not (is_punctuation(token) or any(c in alphabet for c in token.lower()))

    translations = translate(sentences)
    sources = {i: _parts(sentence, must_keep) for i, sentence in enumerate(sentences)}
    broken = {i: parts for i, parts in sources.items() if not _kept_in(translations[i], parts)}
    stand_ins = {i: _stand_ins(parts) for i, parts in broken.items()}
    retried = translate(
        ["".join(stand_ins[i][text] if keep else text for text, keep in broken[i]) for i in broken]
    )
    for i, translation in zip(broken, retried, strict=True):
        has_words = any(not keep and any(map(str.isalpha, text)) for text, keep in broken[i])
        translations[i] = _restore(translation, broken[i], stand_ins[i]) if has_words else sentences[i]
    return translations


def _parts(text: str, must_keep: Callable[[str], bool]) -> Parts:
    tokens = [token for chunk in text.split() for token in (" ", *split_chunk(chunk))][1:]
    return [("".join(run), keep) for keep, run in groupby(tokens, lambda t: t != " " and must_keep(t))]


def _kept_in(translation: str, source: Parts) -> bool:
    wanted = Counter(text for text, keep in source if keep)
    if not wanted:
        return True
    found = Counter(text for text, keep in _parts(translation, is_literal) if keep)
    return all(
        (found[text] if is_literal(text) else translation.count(text)) >= n for text, n in wanted.items()
    )


def _stand_ins(source: Parts) -> dict[str, str]:
    """Short numbers stand for themselves, as the grammar around them may depend on their value."""
    kept = dict.fromkeys(text for text, keep in source if keep)
    free = (str(number) for number in count(5) if str(number) not in kept)
    return {text: text if text.isdecimal() and len(text) <= 2 else next(free) for text in kept}


def _restore(translation: str, source: Parts, stand_ins: dict[str, str]) -> str:
    """Each original takes its own stand-in's place, else another numeral's, else its place in the source."""
    parts = _parts(translation, is_literal)
    texts = [text for text, _ in parts]
    slots = [i for i, (_, keep) in enumerate(parts) if keep]
    missing, length, offset = [], sum(len(text) for text, _ in source), 0
    for text, keep in source:
        if keep:
            if (slot := next((i for i in slots if texts[i] == stand_ins[text]), None)) is None:
                missing.append((text, offset / max(1, length - len(text))))
            else:
                texts[slot] = text
                slots.remove(slot)
        offset += len(text)
    for slot in slots:
        texts[slot] = missing.pop(0)[0] if missing else "\0"
    result = "".join(texts).replace(" \0", "").replace("\0", "")
    end = len(result) - (len(result) > 0 and is_punctuation(result[-1]))
    words = result[:end].split()
    for text, place in reversed([(text, round(share * len(words))) for text, share in missing]):
        words.insert(place, text)
    return " ".join(words) + result[end:]
