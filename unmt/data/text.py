"""The one way text enters the program: lines of a plain or compressed file, brought to one normal form."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from unmt.data.devanagari import has_devanagari, respell
from unmt.errors import UserError

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_LINE = 1_000_000  # characters; no more of a line is ever read
BLOCK_BYTES = MAX_LINE // 2  # and up to as many more, to the end of a line

_UNREADABLE = (OSError, EOFError, lzma.LZMAError, zlib.error)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in text saved from a terminal
_INVISIBLE = re.compile("[\ufeff\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060]")  # layout marks, not joiners

# Text is decoded in blocks, so an exception would not tell the line. A bad byte is marked and found later.
_BAD_BYTE = re.compile("\0\udc00(..)")
codecs.register_error("unmt", lambda error: (f"\0\udc00{error.object[error.start]:02x}", error.end))


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    option: str = ""  # the one with which the user sets it, if any

    def __post_init__(self) -> None:
        try:
            "".encode(self.name)
        except LookupError:
            raise UserError(f"{self.option}={self.name}: unknown; try utf-8, utf-16 or cp1252") from None

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.name).name == "utf-8"

    @property
    def advice(self) -> str:
        return "save the file as UTF-8" + (
            f", or give its encoding with {self.option}" if self.option else ""
        )


UTF8 = Encoding()


def normalize(line: str) -> str:
    """NFC with single spaces. Nothing is left in the result that any program would take for a line break."""
    if not line.isprintable():  # which no control character or layout mark is
        line = _CONTROL.sub(" ", _INVISIBLE.sub("", _COLOUR.sub("", line)))
    line = " ".join(unicodedata.normalize("NFC", line).split())
    while has_devanagari(line) and (respelt := respell(line)) != line:
        line = unicodedata.normalize("NFC", respelt)
    return line


def open_binary(path: Path, mode: str = "rb") -> IO[bytes]:
    """Open a file, through gzip, bzip2 or xz if its suffix says so."""
    return OPENERS.get(path.suffix.lower(), open)(path, mode)


def plain_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in OPENERS else path.name


def decode_lines(file: IO[bytes], name: str, encoding: Encoding = UTF8) -> Iterator[str]:
    """The lines as they are, less the line ending. Only LF ends a line."""
    with io.TextIOWrapper(file, encoding.name, errors="unmt", newline="\n") as text:
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 2), ""), 1):
                if number == 1 and line.rstrip().count("\r") > 1 and "\0" not in line:
                    raise UserError(f"{name}: its lines end in CR alone; save the file with LF or CRLF")
                if "\0" in line and (problem := _misread(line, number, encoding)):
                    raise UserError(f"{name}, line {number}: {problem}; {encoding.advice}")
                if len(line) > MAX_LINE and len(line.removesuffix("\n").removesuffix("\r")) > MAX_LINE:
                    raise UserError(
                        f"{name}, line {number}: over {MAX_LINE:,} characters; "
                        "put one sentence or paragraph on each line"
                    )
                yield line.removeprefix("\ufeff").rstrip("\r\n")
        except UnicodeError as error:  # utf-16 and utf-32 without their byte-order mark
            raise UserError(f"{name}, line 1: {error}; {encoding.advice}") from None


def _misread(line: str, number: int, encoding: Encoding) -> str | None:
    if bad := _BAD_BYTE.search(line):
        return f"byte 0x{bad[1]} is not {encoding.name.upper()}"
    # UTF-16 has a NUL beside its first line break at the latest. A later one is a stray control character.
    return "NUL byte, as in UTF-16" if number <= 2 else None


def read_raw_lines(path: Path, encoding: Encoding = UTF8) -> Iterator[str]:
    """The lines of a file whose spacing matters, such as a table."""
    try:
        yield from decode_lines(open_binary(path), str(path), encoding)
    except _UNREADABLE as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_blocks(path: Path, encoding: Encoding = UTF8) -> Iterator[bytes]:
    """`read_raw_lines` as UTF-8, many lines at a time, each ending in LF. Plain text needs no look at each line."""
    done = 0
    with suppress(UnicodeError, *_UNREADABLE), open_binary(path) as file:
        while encoding.is_utf8:
            if not (block := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES)):
                return
            if not block.endswith(b"\n") or b"\r" in block or b"\0" in block or "\ufeff" in block.decode():
                break
            yield block
            done += block.count(b"\n")
    yield from as_blocks(islice(read_raw_lines(path, encoding), done, None))  # which reports any fault


def chunks(lines: Iterable[str], characters: int) -> Iterator[list[str]]:
    """Runs of lines, each ending with the one that brings it to this size."""
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        size += len(line) + 1
        if size >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def as_blocks(lines: Iterable[str]) -> Iterator[bytes]:
    return map(as_block, chunks(lines, BLOCK_BYTES))


def as_block(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()


def lines_of(block: bytes) -> list[str]:
    return block.decode().split("\n")[:-1]


def read_quickly(path: Path, encoding: Encoding = UTF8) -> Iterator[str]:
    """`read_raw_lines` of a file that can be opened twice, unlike a pipe."""
    return chain.from_iterable(map(lines_of, read_blocks(path, encoding)))


def read_lines(path: Path, encoding: Encoding = UTF8) -> Iterator[str]:
    """The normalised lines of a text file, blank ones included."""
    return map(normalize, read_raw_lines(path, encoding))


def refuse_utf8(path: Path, encoding: Encoding) -> None:
    """A one-byte encoding would read a UTF-8 file too, as nonsense. Other text is all but never valid UTF-8."""
    start = "".join(islice(read_raw_lines(path, encoding), 1000)).encode(encoding.name)
    if not start.isascii() and start.decode(errors="replace").encode() == start:
        raise UserError(
            f"{path} is UTF-8, but {encoding.option}={encoding.name}; save all files in one encoding"
        )


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with open_binary(path, "wb") as file:
        file.writelines(as_blocks(lines))
