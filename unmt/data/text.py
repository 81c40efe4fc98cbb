"""The one way text enters the program: UTF-8 lines, plain or compressed, brought to one normal form."""

import bz2
import gzip
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from unmt.errors import UserError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile(
    "[\ufeff\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060]"
)  # marks for layout, not joiners


def normalize(line: str) -> str:
    """NFC with single spaces. Nothing is left in the result that any program would take for a line break."""
    line = _CONTROL.sub(" ", _INVISIBLE.sub("", line))
    return " ".join(unicodedata.normalize("NFC", line).split())


def open_binary(path: Path, mode: str = "rb") -> IO[bytes]:
    """Open a file, through gzip, bzip2 or xz if its suffix says so."""
    return OPENERS.get(path.suffix.lower(), open)(path, mode)


def decode_lines(raw_lines: Iterable[bytes], name: str) -> Iterator[str]:
    """Decode lines as they are, less the line ending. Reading bytes means that only LF ends a line."""
    for number, raw in enumerate(raw_lines, 1):
        try:
            line = raw.decode("utf-8")
        except UnicodeDecodeError as error:
            problem = f"byte 0x{raw[error.start]:02x} is not UTF-8"
            raise UserError(f"{name}, line {number}: {problem}; save the file as UTF-8") from None
        if "\0" in line:
            raise UserError(f"{name}, line {number}: NUL byte, as in UTF-16; save the file as UTF-8")
        if number == 1 and not line.endswith("\n") and line.count("\r") > 1:
            raise UserError(f"{name}: its lines end in CR alone; save the file with LF or CRLF line ends")
        yield line.removeprefix("\ufeff").rstrip("\r\n")


def read_raw_lines(path: Path) -> Iterator[str]:
    """The lines of a file whose spacing matters, such as a table."""
    try:
        with open_binary(path) as file:
            yield from decode_lines(file, str(path))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_lines(path: Path) -> Iterator[str]:
    """The normalised lines of a text file, blank ones included."""
    return map(normalize, read_raw_lines(path))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with open_binary(path, "wb") as file:
        file.writelines(f"{line}\n".encode() for line in lines)
