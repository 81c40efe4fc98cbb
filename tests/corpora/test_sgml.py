import pytest

from unmt.corpora.sgml import aligned_segments, find_sgml
from unmt.errors import UserError


def document(docid, *segments, sysid="ref"):
    inner = [f'<seg id="{number}">{text}</seg>' for number, text in enumerate(segments, 1)]
    return [f'<doc sysid="{sysid}" docid="{docid}" genre="news">', "<p>", *inner, "</p>", "</doc>"]


def test_entities_are_resolved_once_and_other_markup_is_text():
    lines = document("a", "AT&T &copy; S&amp;P &amp;lt; &quot;&#269;&#x10D;&quot;", " 1 < 2\n> 0 ", "")
    assert aligned_segments({"file": lines}) == [['AT&T &copy; S&P &lt; "čč"', "1 < 2 > 0", ""]]


def test_documents_are_matched_by_id_and_the_first_reference_is_taken():
    source = document("z", "z1", "z2") + document("a", "a1")
    reference = document("a", "A1") + document("z", "Z1", "Z2") + document("a", "other", sysid="second")
    assert aligned_segments({"src": source, "ref": reference}) == [["z1", "z2", "a1"], ["Z1", "Z2", "A1"]]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (document("a", "1"), '"a" has 2 segments in src but 1 in ref'),
        (document("a", "1", "2") + document("b", "1"), '"b" has 0 segments in src but 1 in ref'),
        (['<doc docid="a">', '<seg id="1">1', '<seg id="2">2</seg>'], "ref, line 2: <seg> is never closed"),
        (["plain text"], "ref has no <seg>"),
    ],
)
def test_files_that_cannot_be_aligned_are_refused(reference, message):
    with pytest.raises(UserError, match=message):
        aligned_segments({"src": document("a", "1", "2"), "ref": reference})


def test_a_prefix_finds_wmts_names_unless_there_is_plain_text(tmp_path):
    files = {"cs": tmp_path / "news-ref.cs.sgm.gz", "de": tmp_path / "news-src.de.sgm"}
    for path in files.values():
        assert not find_sgml(tmp_path / "news", files)
        path.touch()
    assert find_sgml(tmp_path / "news", files) == files
    (tmp_path / "news.de").touch()
    assert not find_sgml(tmp_path / "news", files)
