import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, graph


@dataclass(frozen=True)
class Head(Stage):
    runs: list = field(compare=False)
    source: Stage | Path
    size: int

    name = "head"

    def run(self, work):
        self.runs.append(self.size)
        source = work.folder_of(self.source)
        time.sleep(0.01)
        (work.output / "text").write_text(
            (source / "text" if source.is_dir() else source).read_text()[: self.size]
        )


class Flaky(Head):
    def run(self, work):
        self.runs.append(sorted(path.name for path in (*work.scratch.iterdir(), *work.output.iterdir())))
        (work.scratch / "checkpoint").touch()
        (work.output / "half-written").touch()
        if len(self.runs) == 1:
            raise KeyboardInterrupt


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a").write_text("abcdef")
    return tmp_path / "a"


def build(tmp_path, stage):
    return (Cache(tmp_path / "cache").build(stage).output / "text").read_text()


def test_keys_follow_content_and_settings_but_not_paths(tmp_path, file):
    runs = []
    assert build(tmp_path, Head(runs, file, 3)) == "abc"
    moved = file.rename(tmp_path / "b")
    assert build(tmp_path, Head(runs, moved, 3)) == "abc"
    assert build(tmp_path, Head(runs, moved, 2)) == "ab"
    moved.write_text("uvwxyz")
    assert build(tmp_path, Head(runs, moved, 3)) == "uvw"
    assert runs == [3, 2, 3]


def test_a_new_version_is_built_again(tmp_path, file, monkeypatch):
    runs = []
    build(tmp_path, Head(runs, file, 3))
    monkeypatch.setattr(Head, "version", 2)
    build(tmp_path, Head(runs, file, 3))
    assert runs == [3, 3]


def test_downstream_stages_are_reused_when_upstream_writes_the_same(tmp_path, file):
    runs = []
    for text in ("abcdef", "abcdXY", "aXcdef"):
        file.write_text(text)
        assert build(tmp_path, Head(runs, Head(runs, file, 4), 2)) == text[:2]
    assert runs == [4, 2, 4, 4, 2]


def test_an_interrupted_stage_keeps_its_scratch_but_not_its_output(tmp_path, file):
    runs = []
    with pytest.raises(KeyboardInterrupt):
        Cache(tmp_path / "cache").build(Flaky(runs, file, 1))
    assert not Cache(tmp_path / "cache").build(Flaky(runs, file, 1)).reused
    assert runs == [[], ["checkpoint"]]


def test_concurrent_jobs_build_a_stage_once(tmp_path, file):
    runs = []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: build(tmp_path, Head(runs, file, 3)), range(4))) == ["abc"] * 4
    assert runs == [3]


def test_the_graph_lists_upstream_first(file):
    first = Head([], file, 4)
    assert [stage.size for stage in graph(Head([], first, 2), Head([], first, 1))] == [4, 2, 1]
