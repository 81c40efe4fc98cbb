"""The download and the split, with the demo's text served from a local folder in Multi30k's place."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from unmt.corpora.demo import generate
from unmt.data.text import read_lines, write_lines
from unmt.errors import UserError
from unmt.pipeline.cache import Cache, digest_of
from unmt.recipes import sources

TEXT = generate(240, 3)


@pytest.fixture
def served(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    for language, lines in TEXT.items():
        for name, part in (
            ("train", lines[:200]),
            ("val", lines[200:220]),
            ("test_2016_flickr", lines[220:]),
        ):
            write_lines(folder / f"{name}.{language}.gz", part)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(sources, "MULTI30K_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(sources, "MULTI30K_SHA256", {path.name: digest_of(path) for path in folder.iterdir()})
    monkeypatch.setenv("UNMT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def test_the_halves_share_no_line_and_follow_the_seed(served, tmp_path):
    def halves(seed):
        files = sources.Multi30k("de", "cs", seed=seed).corpora(Cache(tmp_path / "cache")).monolingual
        return [[TEXT[language].index(line) for line in read_lines(path)] for language, path in files.items()]

    czech, german = halves(1)
    assert len(czech) == len(german) and sorted(czech + german) == list(range(200))
    for path in served.iterdir():  # the second time needs no server
        path.unlink()
    assert set(halves(2)[0]) != set(czech)


def test_a_file_with_the_wrong_checksum_is_refused(served, tmp_path):
    write_lines(served / "val.de.gz", ["changed"])
    with pytest.raises(UserError, match=r"val\.de\.gz is missing or damaged"):
        sources.Multi30k("de", "cs").corpora(Cache(tmp_path / "cache"))
    assert not (tmp_path / "data" / "multi30k" / "val.de.gz").exists()
