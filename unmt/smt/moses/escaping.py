"""The entities by which Moses' tokeniser hides the characters that its formats reserve."""

import re

ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ESCAPES = str.maketrans(ENTITIES)
_CHARACTERS = {entity: character for character, entity in ENTITIES.items()}
_ENTITY = re.compile("|".join(_CHARACTERS))


def escape(word: str) -> str:
    return word.translate(_ESCAPES)


def unescape(word: str) -> str:
    return _ENTITY.sub(lambda match: _CHARACTERS[match[0]], word)


def split_tokens(text: str) -> list[str]:
    """Only spaces and tabs part Moses' tokens. Other white space, such as U+00A0, belongs to a word."""
    return [token for token in text.replace("\t", " ").split(" ") if token]
