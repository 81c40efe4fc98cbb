import bz2
import gzip
import lzma
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.corpora import find_aligned, read_aligned
from unmt.data.text import normalize, read_lines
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
        ("a.gz", gzip.compress(b"ok\n" * 100)[:-9], r"a\.gz"),
        ("a.xz", b"plain text, misnamed\n", r"a\.xz"),
    ],
)
def test_unreadable_files_are_refused_by_name(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        list(read_lines(tmp_path / name))


@given(st.text())
def test_a_normalised_line_is_one_line_and_stays_as_it_is(text):
    line = normalize(text)
    assert len(line.splitlines()) <= 1
    assert normalize(line) == line


def test_aligned_files_may_differ_in_blank_last_lines_only(tmp_path):
    (tmp_path / "t.de").write_text("a\n\nb\n\n\n")
    (tmp_path / "t.cs.gz").write_bytes(gzip.compress(b"x\n\ny"))
    files = find_aligned("data.test", tmp_path / "t", ["cs", "de"])
    assert read_aligned(files) == {"cs": ["x", "", "y"], "de": ["a", "", "b"]}
    (tmp_path / "t.de").write_text("a\nb\n")
    with pytest.raises(UserError, match=r"data\.test: .*t\.cs\.gz has 3 lines but .*t\.de has 2 lines"):
        find_aligned("data.test", tmp_path / "t", ["cs", "de"])
