"""One spelling for Devanagari that looks alike but is typed in several ways, whatever the language.

The vowels are those that the Unicode Standard (section 12.1) says not to write in two parts. Unlike the Indic NLP
Library we keep the eyelash ra, and take a colon for a visarga only inside a word: at the end most are colons.
"""

import re

LETTERS = "\u0900-\u0963\u0970-\u097f"  # with their signs and the abbreviation sign; no digits or dandas
CONSONANTS = "\u0915-\u0939\u0978-\u097f"
VIRAMA, NUKTA = "\u094d", "\u093c"
_VOWEL_SIGNS = "\u093e-\u094c"
_NASALS = "\u0901\u0902"
_JOINERS = "\u200c\u200d"
_EYELASH_RA = "\u0930\u094d\u200d"

_ANY = re.compile("[\u0900-\u097f]")
_WHOLE_VOWELS = {
    "\u093e\u0945": "\u0949",  # the signs first: aa and e look like o
    "\u093e\u0946": "\u094a",
    "\u093e\u0947": "\u094b",
    "\u093e\u0948": "\u094c",
    "\u0947\u093e": "\u094b",
    "\u0948\u093e": "\u094c",
    "अ\u093e": "आ",
    "अ\u0945": "ॲ",
    "अ\u0946": "ऄ",
    "अ\u0949": "ऑ",
    "अ\u094a": "ऒ",
    "अ\u094b": "ओ",
    "अ\u094c": "औ",
    "आ\u0945": "ऑ",
    "आ\u0946": "ऒ",
    "आ\u0947": "ओ",
    "आ\u0948": "औ",
    "उ\u0941": "ऊ",
    "ए\u0945": "ऍ",
    "ए\u0946": "ऎ",
    "ए\u0947": "ऐ",
    "र\u094dइ": "ई",
}
# These patterns are left to `re` to compile on first use, as a short job in another script would wait for them.
_TWO_PARTS = "|".join(_WHOLE_VOWELS)
_AT_END = r"""(?=[ "'”’)]|$)"""
_RULES = [
    # A joiner only picks a glyph, but after ra it tells गर्‍यो from गर्यो, which is read differently.
    (f"(?:\u0931{VIRAMA}|\u0930{VIRAMA}[{_JOINERS}]+)(?=[यह])", _EYELASH_RA),
    (f"(?<=[{LETTERS}])(?!(?<=\u0930{VIRAMA})\u200d[यह])[{_JOINERS}]+", ""),
    (f"(?<![^ ])[{_JOINERS}]+(?=[{LETTERS}])", ""),
    # Signs go in the order nukta, vowel, nasal, and one typed twice shows once.
    (f"([{_VOWEL_SIGNS}{_NASALS}]{{1,3}}){NUKTA}", rf"{NUKTA}\1"),
    (f"([{_NASALS}])([{_VOWEL_SIGNS}]{{1,2}})", r"\2\1"),
    (rf"([{_NASALS}{NUKTA}{_VOWEL_SIGNS}{VIRAMA}])\1+", r"\1"),
    # Look-alikes from the keyboard. Inside a word, a visarga follows a short vowel.
    (f":(?<=[{CONSONANTS}\u093f\u0941]:)(?=[{CONSONANTS}])", "\u0903"),
    ("\u0903(?<![\u0900-\u094c\u094e-\u0963\u0971-\u097f]\u0903)", ":"),
    (rf"०(?<=[{LETTERS}]०)(?![.,]?\d)", "॰"),
    (rf"(?<=[{LETTERS}])\|\|{_AT_END}|।।", "॥"),
    (rf"[|lI](?<=[{LETTERS}].){_AT_END}|l(?<=[{LETTERS}] l)$", "।"),
]
# With a space before it, a pipe may as well part a menu or a table. It is a danda in a line that ends with one.
_SPACED_PIPE = rf"(?<=[{LETTERS}] )\|\|?{_AT_END}"
_ENDS_IN_PIPE = rf"""[^|].*[{LETTERS}] \|\|?["'”’)]*"""


def has_devanagari(text: str) -> bool:
    return not text.isascii() and _ANY.search(text) is not None


def respell(line: str) -> str:
    """One pass over a line in NFC with single spaces. A repair may call for another, so repeat it until it rests."""
    for pattern, replacement in _RULES:
        line = re.sub(pattern, replacement, line)
    if "|" in line and re.fullmatch(_ENDS_IN_PIPE, line):
        line = re.sub(_SPACED_PIPE, lambda pipes: "।" if pipes[0] == "|" else "॥", line)
    return re.sub(_TWO_PARTS, lambda parts: _WHOLE_VOWELS[parts[0]], line)
