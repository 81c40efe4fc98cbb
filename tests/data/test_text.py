import bz2
import gzip
import io
import lzma
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.corpora.files import find_aligned, read_aligned
from unmt.data.text import MAX_LINE, Encoding, decode_lines, normalize, read_lines, refuse_utf8
from unmt.errors import UserError

LINES = ["Žluťoučký kůň stojí v poli.", "Größe: 5 m²", "می\u200cخواهم"]
CLEAN = "".join(f"{line}\n" for line in LINES)
SAVED_AS = {
    "bom.txt": CLEAN.encode("utf-8-sig"),
    "crlf.txt": CLEAN.replace("\n", "\r\n").encode(),
    "decomposed.txt": unicodedata.normalize("NFD", CLEAN).encode(),
    "no final newline.txt": CLEAN.rstrip().encode(),
    "nbsp.txt": CLEAN.replace(" ", "\u00a0").encode(),
    "separators.txt": CLEAN.replace(" ", "\u2028", 1).replace(" ", "\x0c", 1).replace(" ", "\r", 1).encode(),
    "čeština (1).gz": gzip.compress(CLEAN.encode()),
    "coloured.txt": CLEAN.replace("kůň", "\x1b[1;32mkůň\x1b[0m").encode(),
    "a.bz2": bz2.compress(CLEAN.encode()),
    "a.xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    assert list(read_lines(tmp_path / name)) == LINES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "ok\nkůň\n".encode("cp1250"), r"a\.txt, line 2: byte 0xf9 is not UTF-8"),
        ("a.txt", "ok\n".encode("utf-16"), r"a\.txt, line 1"),
        ("a.txt", "ok\n".encode("utf-16-le"), r"a\.txt, line 1: NUL"),
        ("a.txt", b"one\rtwo\rthree", r"a\.txt: its lines end in CR alone"),
        ("a.gz", gzip.compress(b"ok\n" * 100, mtime=0)[:-9], r"a\.gz"),
        ("a.txt", "घर\nहै\n".encode("utf-16-le"), r"a\.txt, line 2: NUL"),
        ("a.txt", b"ok\n" * 9000 + b"\xc3", r"a\.txt, line 9001: byte 0xc3"),
        ("a.xz", b"plain text, misnamed\n", r"a\.xz"),
    ],
)
def test_unreadable_files_are_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / name))


@pytest.mark.parametrize("name", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "utf-8-sig"])
def test_other_encodings_are_read_when_named(tmp_path, name):
    (tmp_path / "a.gz").write_bytes(gzip.compress("kůň\r\n\nGröße".encode(name)))
    assert list(read_lines(tmp_path / "a.gz", Encoding(name))) == ["kůň", "", "Größe"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"ok\n\x81\n", "cp1252", "line 2: byte 0x81 is not CP1252; .* with --encoding"),
        ("a\nb\n".encode("utf-16") + b"\x00\xdc", "utf-16", "line 3: byte 0x00 is not UTF-16"),
        (b"plain text\n", "utf-16", "line 1: .* with --encoding"),
        (b"ok", "klingon", "--encoding=klingon: unknown"),
        (b"ok", "base64", "--encoding=base64: unknown"),
    ],
)
def test_a_wrong_encoding_is_refused_with_its_option(content, name, message):
    with pytest.raises(UserError, match=message):
        list(decode_lines(io.BytesIO(content), "input", Encoding(name, "--encoding")))


def test_an_endless_line_is_refused_without_being_read():
    class Endless(io.RawIOBase):
        served = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"a" * len(buffer)
            self.served += len(buffer)
            assert self.served < 2 * MAX_LINE
            return len(buffer)

    with pytest.raises(UserError, match="input, line 1: over 1,000,000 characters"):
        list(decode_lines(io.BufferedReader(Endless()), "input"))


def test_a_line_of_the_greatest_length_is_one_line():
    lines = decode_lines(io.BytesIO(b"a" * MAX_LINE + b"\r\nb\n"), "input")
    assert list(map(len, lines)) == [MAX_LINE, 1]


@pytest.mark.parametrize("stray", "\0\r\x0b\x0c\x1a\x1c\x85\u2028\u2029")
def test_stray_characters_never_shift_parallel_lines(tmp_path, stray):
    (tmp_path / "t.de").write_bytes(f"a\nb\nc{stray}d\n{stray}\ne\n{stray}".encode())
    (tmp_path / "t.cs").write_bytes(b"1\n2\n3\n4\n5\n")
    text = read_aligned(find_aligned("data.test", tmp_path / "t", ["cs", "de"]))
    assert text == {"cs": list("12345"), "de": ["a", "b", "c d", "", "e"]}


@given(st.text())
def test_a_normalised_line_is_one_line_and_stays_as_it_is(text):
    line = normalize(text)
    assert len(line.splitlines()) <= 1
    assert normalize(line) == line


def test_aligned_files_may_differ_in_blank_last_lines_only(tmp_path):
    (tmp_path / "t.de").write_text("a\n\nb\n\n\n")
    (tmp_path / "t.cs.gz").write_bytes(gzip.compress(b"x\n\ny", mtime=0))
    files = find_aligned("data.test", tmp_path / "t", ["cs", "de"])
    assert read_aligned(files) == {"cs": ["x", "", "y"], "de": ["a", "", "b"]}
    (tmp_path / "t.de").write_text("a\nb\n")
    with pytest.raises(UserError, match=r"data\.test: .*t\.cs\.gz has 3 lines but .*t\.de has 2 lines"):
        find_aligned("data.test", tmp_path / "t", ["cs", "de"])


def test_a_utf8_file_is_not_read_in_another_encoding(tmp_path):
    path, encoding = tmp_path / "text", Encoding("cp1250", "data.encoding")
    path.write_bytes("Schöne Grüße\n".encode("cp1250"))
    refuse_utf8(path, encoding)
    path.write_bytes("Schöne Grüße\n".encode())
    with pytest.raises(UserError, match=r"is UTF-8, but data\.encoding=cp1250"):
        refuse_utf8(path, encoding)
