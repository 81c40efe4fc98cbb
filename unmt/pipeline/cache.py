"""Builds stages into a cache that concurrent jobs can share.

A key covers a stage's type, version and settings, and the content of its inputs. Upstream stages count by what
they wrote, so the same text reaches the same folders by whatever route. A stage is finished only once its
manifest has been renamed into place.
"""

import hashlib
import json
import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from unmt.hardware import launched_rank
from unmt.journal import Journal
from unmt.pipeline.stage import Facts, Stage, Workspace, describe

QUIET_SECONDS = 5  # a stage that takes longer says that it has started

log = logging.getLogger(__name__)

Watcher = Callable[[str, Journal], AbstractContextManager]  # open while the named stage is built or reused


@dataclass(frozen=True)
class Built:
    output: Path
    digest: str
    seconds: float
    facts: Facts
    reused: bool


def digest_of(path: Path) -> str:
    """SHA-256 of a file, or of the names and contents in a folder."""
    if path.is_dir():
        return _digest([(child.name, digest_of(child)) for child in sorted(path.iterdir())])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


class Cache:
    def __init__(self, root: Path, watch: Watcher = lambda name, journal: nullcontext()) -> None:
        self.root, self.watch = root, watch
        self._built: dict[
            int, tuple[Stage, Built]
        ] = {}  # by identity; holding the stage keeps its id its own

    @property
    def history(self) -> dict[str, Built]:
        return {stage.name: built for stage, built in self._built.values()}

    def build(self, stage: Stage) -> Built:
        if id(stage) not in self._built:
            key = _digest([stage.version, describe(stage, self._content)])
            folder = self.root / f"{type(stage).__name__}-{key[:20]}"
            built = self._follow(stage, folder) if launched_rank() else self._lead(stage, folder)
            self._built[id(stage)] = stage, built
        return self._built[id(stage)][1]

    def _content(self, source: Stage | Path) -> str:
        return digest_of(source) if isinstance(source, Path) else self.build(source).digest

    def _workspace(self, folder: Path) -> Workspace:
        def folder_of(source: Stage | Path) -> Path:
            return source if isinstance(source, Path) else self.build(source).output

        return Workspace(folder / "output", folder / "scratch", Journal(folder / "journal.jsonl"), folder_of)

    def _lead(self, stage: Stage, folder: Path) -> Built:
        work = self._workspace(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info(f"{stage.name}: waiting for another job, which is building it")
            lock.acquire()
        try:
            reused = (folder / "manifest.json").exists()
            if not reused and not any(work.scratch.glob("*")):
                work.journal.truncate(0)
            with self.watch(stage.name, work.journal):
                if not reused:
                    self._run(stage, work, folder / "manifest.json")
        finally:
            lock.release()
        built = self._read(folder, reused)
        log.info(f"{stage.name}: " + ("reused" if reused else f"done in {built.seconds:.1f} s"))
        for warning in built.facts.get("warnings", []):
            log.warning(warning)
        return built

    def _follow(self, stage: Stage, folder: Path) -> Built:
        """Under torchrun or srun, rank 0 builds; the others join in distributed stages and wait for the rest."""
        if stage.distributed and not (folder / "manifest.json").exists():
            stage.run(self._workspace(folder))
        while not (folder / "manifest.json").exists():
            time.sleep(0.2)
        return self._read(folder, reused=True)

    @staticmethod
    def _run(stage: Stage, work: Workspace, manifest: Path) -> None:
        shutil.rmtree(work.output, ignore_errors=True)
        work.output.mkdir()
        work.scratch.mkdir(exist_ok=True)
        started = time.monotonic()
        notice = threading.Timer(QUIET_SECONDS, log.info, [f"{stage.name}: running"])
        notice.start()
        try:
            facts = stage.run(work) or {}
        finally:
            notice.cancel()
        record = {"digest": digest_of(work.output), "seconds": time.monotonic() - started, "facts": facts}
        partial = work.scratch / manifest.name
        partial.write_text(json.dumps(record, indent=2))
        partial.replace(manifest)
        shutil.rmtree(work.scratch)

    @staticmethod
    def _read(folder: Path, reused: bool) -> Built:
        return Built(folder / "output", reused=reused, **json.loads((folder / "manifest.json").read_bytes()))
