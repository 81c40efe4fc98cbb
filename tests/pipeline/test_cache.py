import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
import torch

from unmt.atomic import partial_of
from unmt.cli.main import main
from unmt.errors import UserError
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, graph
from unmt.systems.checkpoint import Checkpoint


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


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("a")])
def test_a_stage_that_has_lost_a_file_is_built_again(tmp_path, file, damage):
    runs = []
    damage(Cache(tmp_path / "cache").build(Head(runs, file, 3)).output / "text")
    assert build(tmp_path, Head(runs, file, 3)) == "abc" and runs == [3, 3]


@dataclass(frozen=True)
class Writer(Stage):
    write: Callable = field(compare=False)

    name = "writer"

    def run(self, work):
        self.write(work.output / "array.npy")


def checkpoint_on_a_full_disk(path):
    partial_of(path).symlink_to("/dev/full")
    Checkpoint(weights={"weight": torch.zeros(10_000)}).save(path)


def array_cut_short(path):
    np.save(path, np.arange(100))
    os.truncate(path, path.stat().st_size - 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "write", [checkpoint_on_a_full_disk, array_cut_short, lambda path: Path("/dev/full").write_text("text")]
)
def test_a_full_disk_gives_one_line_and_leaves_the_stage_unfinished(tmp_path, write):
    with pytest.raises(UserError, match=r"^no space left for .*cache; .* continues$"):
        Cache(tmp_path / "cache").build(Writer(write))
    assert not Cache(tmp_path / "cache").build(Writer(lambda path: np.save(path, [1]))).reused


def listing(capsys, *arguments):
    capsys.readouterr()
    main(["cache", *map(str, arguments)])
    return capsys.readouterr().out


def test_pruning_spares_stages_in_use_or_recently_used_and_all_that_is_not_ours(tmp_path, file, capsys):
    root, running = tmp_path / "cache", Cache(tmp_path / "cache")
    in_use = running.build(Head([], file, 1)).output
    old, recent, annotated = (Cache(root).build(Head([], file, size)).output for size in (2, 3, 4))
    (root / f"Look-{'a' * 20}" / "output").mkdir(parents=True)
    (root / f"Link-{'b' * 20}").symlink_to(Cache(tmp_path / "other").build(Head([], file, 5)).output.parent)
    foreign = [
        root / "thesis.tex",
        annotated.parent / "notes.txt",
        root / f"Look-{'a' * 20}" / "output" / "text",
    ]
    for path in foreign:
        path.write_text("mine")
    for output in (in_use, old, annotated):
        os.utime(output.parent / "in-use", (0, 0))

    listed = listing(capsys, root)
    assert (listed.count("in use"), listed.count("finished"), old.exists()) == (1, 3, True)
    assert listing(capsys, root, "--prune", 30).count("removed") == 2
    assert not old.parent.exists() and not annotated.exists() and recent.exists() and in_use.exists()
    running.close()
    listing(capsys, root, "--prune", 0)
    assert not in_use.exists() and not recent.exists()
    assert all(path.read_text() == "mine" for path in foreign) and list(tmp_path.glob("other/*/output/text"))


def test_jobs_get_whole_stages_while_the_cache_is_pruned_under_them(tmp_path, file):
    def job(number):
        with closing(Cache(tmp_path / "cache")) as cache:
            built = cache.build(Head([], Head([], file, 4), number % 3))
            return (built.output / "text").read_text() == "abcd"[: number % 3]

    (tmp_path / "cache").mkdir()
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(job, number) for number in range(30)]
        while wait(jobs, timeout=0.005).not_done:
            main(["cache", str(tmp_path / "cache"), "--prune", "0"])
    assert all(job.result() for job in jobs)
