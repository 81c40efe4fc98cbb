"""`data=wmt19` and `experiment=wmt19`, with the demo's text served from a local folder in the corpora's place."""

import gzip
import io
import json
import pickle
import shutil
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations

import pytest

from unmt.cli import train as command
from unmt.cli.main import main
from unmt.corpora.demo import generate
from unmt.corpora.downloads import Download
from unmt.data.text import read_lines
from unmt.errors import UserError
from unmt.pipeline.cache import Cache, digest_of
from unmt.pipeline.stage import graph
from unmt.recipes import wmt19
from unmt.recipes.sources import Text

TEXT = generate(1620, 5)
VALID, TEST, YEARS = slice(1600, 1610), slice(1610, 1620), (2017, 2018)
NEWS = wmt19.NEWS_CRAWL.format(language="de", year=2018)
EUROPARL = wmt19.OPUS.format(release="Europarl/v8", pair="cs-de")


def encoded(lines):
    return "".join(f"{line}\n" for line in lines).encode()


def sgml(lines):
    return encoded(
        ['<doc docid="d">', *(f'<seg id="{i}">{line}</seg>' for i, line in enumerate(lines)), "</doc>"]
    )


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def served_files():
    for number, (code, lines) in enumerate(TEXT.items()):
        for part, year in enumerate(YEARS):
            own = lines[number * 400 :][part * 200 :][:200]
            yield wmt19.NEWS_CRAWL.format(language=code, year=year), gzip.compress(encoded(own))
    for pair in map("-".join, combinations(sorted(TEXT), 2)):
        for number, release in enumerate(wmt19.RELEASES + wmt19.NOT_IN_ENGLISH * ("en" not in pair)):
            name, rows = f"{release.split('/')[0]}.{pair}", slice(1200 + 50 * number, 1250 + 50 * number)
            sides = {f"{name}.{code}": encoded(TEXT[code][rows]) for code in pair.split("-")}
            yield (
                wmt19.OPUS.format(release=release, pair=pair),
                zipped({"README": b"", f"{name}.xml": b""} | sides),
            )
    valid = {f"test/newstest2013-src.{code}.sgm": sgml(lines[VALID]) for code, lines in TEXT.items()}
    yield wmt19.NEWSTEST_2013, tarred(valid)
    sides = {"de": "src", "cs": "ref"}
    test = {
        f"./sgm/newstest2019-decs-{role}.{code}.sgm": sgml(TEXT[code][TEST]) for code, role in sides.items()
    }
    yield wmt19.NEWSTEST_2019, tarred(test | {"../outside.txt": b"never extracted"})


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, connection):
        self.server.requested.append(self.path[1:])
        connection.write(source.read(self.server.cut_after))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    for name, content in served_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.requested, server.cut_after = folder, [], -1
        server.url, server.data = f"http://127.0.0.1:{server.server_port}", tmp_path / "data" / "wmt19"
        server.options = [f"data.mirror={server.url}", "data.years=[2017,2018]"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("UNMT_DATA", str(server.data.parent))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def corpora(mirror, tmp_path):
    def locate(**options):
        source = wmt19.Wmt19("de", "cs", years=YEARS, mirror=mirror.url, **options)
        return source.corpora(Cache(tmp_path / "cache"))

    return locate


def first_download(mirror, name=NEWS):
    return Download.unpinned(f"{mirror.url}/{name}", mirror.data / name)


def test_samples_are_seeded_aligned_and_drawn_from_every_archive(corpora):
    def pairs(seed):
        return list(zip(*map(read_lines, corpora(pairs=100, seed=seed).parallel.values()), strict=True))

    everything, drawn = list(zip(TEXT["cs"], TEXT["de"], strict=True)), pairs(1)
    assert len(drawn) == 100 and drawn != pairs(2)
    assert {everything.index(pair) // 50 for pair in drawn} == set(range(24, 31))
    assert len(list(read_lines(corpora(sentences=123).monolingual["de"]))) == 123


def test_stray_characters_never_shift_a_line(mirror, corpora):
    czech = "a\rb\u2028c\x85d\x00e\x0cf\r\n".encode() + b"bad \xe8\n\nlast"
    (mirror.folder / EUROPARL).write_bytes(zipped({"x.cs": czech, "x.de": b"1\n2\n3\n4\n"}))
    sides = [path.read_text(encoding="utf-8").splitlines() for path in corpora().parallel.values()]
    assert list(zip(*sides, strict=True))[:3] == [
        ("a b c d e f", "1"),
        ("last", "4"),
        (TEXT["cs"][1250], TEXT["de"][1250]),
    ]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"x.cs": b"1\n2\n", "x.de": b"1\n"}, "different numbers of lines"),
        ({"x.cs": b"1\n"}, "one file named"),
    ],
)
def test_an_archive_of_another_shape_is_refused(mirror, corpora, members, message):
    (mirror.folder / EUROPARL).write_bytes(zipped(members))
    with pytest.raises(UserError, match=rf"cs-de\.txt\.zip.*{message}"):
        corpora().parallel["cs"]


def test_the_test_set_needs_one_archive_and_nothing_is_extracted(mirror, corpora, tmp_path):
    assert list(read_lines(corpora().test["cs"])) == TEXT["cs"][TEST]
    assert mirror.requested == [wmt19.NEWSTEST_2019]
    assert not [*tmp_path.rglob("outside.txt"), *tmp_path.rglob("*.sgm")]


def test_other_ranks_are_sent_plain_paths(corpora):
    valid = corpora().valid
    sent = pickle.loads(pickle.dumps(valid))
    assert type(sent) is dict and sent == dict(valid)


def test_own_test_sets_may_be_sgml(tmp_path):
    for code, role in ("de", "src"), ("cs", "ref"):
        (tmp_path / f"news-{role}.{code}.sgm").write_bytes(sgml(TEXT[code][TEST]))
    test = Text("de", "cs", test=tmp_path / "news").locate(Cache(tmp_path / "cache")).test
    assert {code: list(read_lines(path)) for code, path in test.items()} == {
        c: TEXT[c][TEST] for c in ("cs", "de")
    }


def test_a_cached_sample_needs_only_the_recorded_checksums(mirror, corpora):
    first = corpora().monolingual["de"]
    shutil.rmtree(mirror.folder)
    for path in mirror.data.rglob("*.gz"):
        path.unlink()
    assert corpora().monolingual["de"] == first


def test_the_recorded_checksum_is_held_against_later_copies(mirror, corpora):
    path, changed = first_download(mirror).path, gzip.compress(b"changed\n")
    record = path.with_name(f"{path.name}.sha256")
    assert record.read_text() == f"{digest_of(mirror.folder / NEWS)}  {path.name}\n"

    path.write_bytes(changed)
    assert "changed" not in read_lines(corpora().monolingual["de"])
    assert digest_of(path) == digest_of(mirror.folder / NEWS)

    path.unlink()
    (mirror.folder / NEWS).write_bytes(changed)
    with pytest.raises(UserError, match=r"SHA-256 is not .* delete .*\.sha256"):
        corpora(seed=2).monolingual["de"]
    assert not path.exists()
    record.unlink()
    assert "changed" in read_lines(corpora().monolingual["de"])


@pytest.mark.parametrize("name", [NEWS, EUROPARL, wmt19.NEWSTEST_2013])
@pytest.mark.parametrize("fault", ["cut", "short", "empty", "page", "absent"])
def test_a_failed_download_is_neither_kept_nor_recorded(mirror, name, fault):
    served = mirror.folder / name
    good = served.read_bytes()
    mirror.cut_after = 100 if fault == "cut" else -1
    served.write_bytes({"short": good[:-30], "empty": b"", "page": b"<html>Busy</html>"}.get(fault, good))
    if fault == "absent":
        served.unlink()
    with pytest.raises(UserError, match=f"not obtained from {mirror.url}/{name}"):
        first_download(mirror, name)
    assert {path.suffix for path in (mirror.data / name).parent.iterdir()} <= {".lock"}

    mirror.cut_after = -1
    served.write_bytes(good)
    (mirror.data / f"{name}.partial").write_bytes(good + good)  # as a killed job leaves one
    assert first_download(mirror, name).fetch().read_bytes() == good


def test_concurrent_jobs_download_once(mirror):
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(first_download, [mirror] * 4))
    assert len(found) == 1 and mirror.requested == [NEWS]


def test_a_file_put_in_place_is_recorded_without_a_download(mirror):
    shutil.copytree(mirror.folder, mirror.data)
    assert first_download(mirror).sha256 == digest_of(mirror.folder / NEWS) and not mirror.requested


@pytest.mark.parametrize("url", ["/a/folder", "http://user:secret@127.0.0.1/"])
def test_a_mirror_is_a_url_with_no_password(url):
    with pytest.raises(UserError, match=r"data\.mirror must be") as error:
        wmt19.Wmt19("de", "cs", mirror=url)
    assert "secret" not in str(error.value)


class Planned(Exception):
    pass


def test_a_sweep_plans_the_five_systems_at_full_size_and_each_fetches_its_own(
    unmt, mirror, monkeypatch, tmp_path
):
    plans, fetched, train = [], [], command.train

    def stop(*goals):
        plans.append({stage.name: stage for stage in graph(*goals)})
        raise Planned

    def plan(config, output):
        with suppress(Planned):
            train(config, output)
        fetched.append({name.rsplit("/", 1)[1].split(".")[0] for name in mirror.requested} - {"test"})
        mirror.requested.clear()
        shutil.rmtree(mirror.data)

    monkeypatch.setattr(command, "graph", stop)
    monkeypatch.setattr(command, "train", plan)
    systems = "system=usmt,hybrid,xlm_unmt,pivot,supervised"
    main([*unmt.arguments("experiment=wmt19", systems, *mirror.options, output=tmp_path / "runs"), "-m"])

    assert fetched == [{"news"}, {"news"}, {"news"}, {"cs-en", "de-en"}, {"cs-de"}]
    usmt, hybrid, unmt, pivot, supervised = plans
    for stages in usmt, hybrid:
        assert stages["usmt.3"].settings.sentences == 2_000_000 and "usmt.4" not in stages
        assert (stages["vectors"].settings.dimension, stages["vectors"].settings.trigrams) == (300, 400_000)
    assert hybrid["nmt"].directions == (("de", "cs"),)
    assert "lexicon" not in unmt and not unmt["unmt"].pairs
    assert unmt["unmt"].objectives.shares(0.5, 0)["back_translation"] == 0.5
    assert not any(stage.supervision for stages in plans[:3] for stage in stages.values())

    steps = [
        (hybrid, {"nmt": 30_000}),
        (unmt, {"xlm": 50_000, "unmt": 35_000}),
        (pivot, {"xlm": 50_000, "supervised.cs-en": 35_000, "supervised.de-en": 35_000}),
        (supervised, {"xlm": 50_000, "supervised": 35_000}),
    ]
    for stages, expected in steps:
        assert stages["subwords"].size == 60_000
        for name, count in expected.items():
            shape, run = stages[name].architecture, stages[name].optimization
            assert (shape.encoder_layers, shape.width, shape.heads, shape.dropout) == (6, 1024, 8, 0.1)
            assert shape.decoder_layers == (0 if name == "xlm" else 6) and not shape.pre_norm
            assert (run.steps, run.tokens, run.optimizer, run.learning_rate) == (count, 19_200, "adam", 1e-4)


def test_the_command_line_overrides_the_experiment(unmt, mirror):
    small = [option for option in unmt.brief("pretraining", "training", steps=2) if "data." not in option]
    batches = ["system.pretraining.tokens=600", "system.training.tokens=600", "system.subwords=600"]
    output = unmt.train("experiment=wmt19", *mirror.options, *small, *batches)
    trained = json.loads((output / "settings.json").read_text())["stages"]["unmt"]
    assert (trained["architecture"]["width"], trained["optimization"]["steps"]) == (32, 2)
    metrics = unmt.metrics(output)
    assert metrics["supervision"] == "none" and set(metrics["test"]) == {"cs-de", "de-cs"}
    assert metrics["stages"]["newscrawl.de"]["sampled"] == 400
    assert "newscrawl.de: 26,000,000 lines were asked for, and there are 400" in metrics["warnings"]
