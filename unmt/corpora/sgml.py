"""WMT's test sets up to 2020: `<seg>` lines in `<doc>` elements. With bare ampersands, they are not XML."""

import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from unmt.corpora.files import Files, plain_or_compressed
from unmt.data.text import normalize
from unmt.errors import UserError

_ELEMENT = re.compile(
    r"<doc\b([^>]*)>|<seg\b[^>]*>(.*?)(?:(</seg>)|(?=<seg\b)|\Z)", re.IGNORECASE | re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*("[^"]*"|'[^']*'|\S+)""")
# Any other & is text, as in AT&T.
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


def find_sgml(prefix: Path, languages: Iterable[str]) -> Files:
    """Each language's `PREFIX.language.sgm`, `PREFIX-src.…` or `PREFIX-ref.…`, plain or compressed.

    Nothing if a language has none of them, or has `PREFIX.language`, which comes first.
    """
    files = {}
    for language in languages:
        found = plain_or_compressed(*(f"{prefix}{role}.{language}.sgm" for role in ("", "-src", "-ref")))
        if not found or plain_or_compressed(f"{prefix}.{language}"):
            return {}
        files[language] = found[0]
    return files


def aligned_segments(sides: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """The segments of each file, given its name and lines. Documents are matched by id, in the first's order."""
    (first_name, first), *others = documents = [
        (name, _documents(name, lines)) for name, lines in sides.items()
    ]
    for name, other in others:
        for docid in first | other:
            if (ours := len(first.get(docid, ()))) != (theirs := len(other.get(docid, ()))):
                raise UserError(
                    f'document "{docid}" has {ours} segments in {first_name} but {theirs} in {name}'
                )
    return [[segment for docid in first for segment in side[docid]] for _, side in documents]


def _documents(name: str, lines: Iterable[str]) -> dict[str, list[str]]:
    """Normalised segments by document id. Of several references for a document, the first is taken."""
    documents: dict[str, list[str]] = {}
    translators: dict[str, str] = {}
    text, docid, wanted = "\n".join(lines), "", True
    for element in _ELEMENT.finditer(text):
        tag, segment, closed = element.groups()
        if tag is not None:
            attributes = {key.lower(): value.strip("\"'") for key, value in _ATTRIBUTE.findall(tag)}
            docid, translator = attributes.get("docid", ""), attributes.get("sysid", "")
            wanted = translators.setdefault(docid, translator) == translator
        elif not closed:
            number = text.count("\n", 0, element.start()) + 1
            raise UserError(f"{name}, line {number}: <seg> is never closed")
        elif wanted:
            unescaped = _ENTITY.sub(lambda entity: html.unescape(entity[0]), segment)
            documents.setdefault(docid, []).append(normalize(unescaped))
    if not documents:
        raise UserError(f"{name} has no <seg> elements")
    return documents
