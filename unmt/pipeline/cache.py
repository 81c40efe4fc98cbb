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
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from unmt.atomic import sync
from unmt.journal import Journal
from unmt.pipeline.disk import check_arrays, exclusively, writing_to
from unmt.pipeline.entry import Entry
from unmt.pipeline.ranks import Ranks
from unmt.pipeline.stage import Facts, Stage, Workspace, describe, graph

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
    """What it has built is safe from pruning until it is closed or dropped."""

    def __init__(
        self, root: Path, watch: Watcher = lambda name, journal: nullcontext(), ranks: Ranks | None = None
    ) -> None:
        self.root, self.watch, self.ranks = root.absolute(), watch, ranks or Ranks()
        # By identity; holding the stage keeps its id its own.
        self._built: dict[int, tuple[Stage, Built]] = {}
        self.inputs: dict[Path, str] = {}  # the digest of each file or folder that a stage has read
        self._leases = ExitStack()
        self.close = weakref.finalize(self, self._leases.close)

    @property
    def history(self) -> dict[str, Built]:
        return {stage.name: built for stage, built in self._built.values()}

    def build(self, stage: Stage) -> Built:
        if id(stage) not in self._built:
            key = _digest([stage.version, describe(stage, self._content)])
            with writing_to(self.root):
                built = self._build(stage, self._use(type(stage).__name__, key))
            self._built[id(stage)] = stage, built
            news = ["reused" if built.reused else f"done in {built.seconds:.1f} s"]
            news += [f"dropped {n:,} {reason}" for reason, n in built.facts.get("dropped", {}).items() if n]
            log.info(f"{stage.name}: {'; '.join(news)}")
            for warning in built.facts.get("warnings", []):
                log.warning(warning)
        return self._built[id(stage)][1]

    def notes(self, settings: object) -> Path:
        """A folder that a job finds again if it has the same settings and has built the same so far."""
        entry = self._use("Notes", _digest([settings, [built.digest for built in self.history.values()]]))
        entry.scratch.mkdir(exist_ok=True)
        return entry.scratch

    def _use(self, kind: str, key: str) -> Entry:
        entry = Entry.of(self.root, kind, key)
        self._leases.enter_context(entry.used())
        return entry

    def _content(self, source: Stage | Path) -> str:
        if isinstance(source, Path):
            self.inputs[source] = digest_of(source)
            return self.inputs[source]
        return self.build(source).digest

    def _folder_of(self, source: Stage | Path) -> Path:
        return source if isinstance(source, Path) else self.build(source).output

    def _build(self, stage: Stage, entry: Entry) -> Built:
        with exclusively(entry.lock, f"{stage.name}: waiting for another job, which is building it"):
            found = entry.record()
            if not found and not any(entry.scratch.glob("*")):
                entry.journal.truncate(0)
            with self.watch(stage.name, entry.journal):
                record = found or self._run(stage, entry)
            shutil.rmtree(entry.scratch, ignore_errors=True)
        return Built(entry.output, reused=found is not None, **record)

    def _run(self, stage: Stage, entry: Entry) -> dict[str, Any]:
        self.ranks.check()
        entry.begin()
        places = entry.output, entry.scratch, entry.journal

        def distribute(task: Callable[[Workspace], Any]) -> Any:
            folders = [(other, self._folder_of(other)) for other in graph(stage) if other is not stage]
            return self.ranks.run(partial(task, Workspace(*places, partial(_folder_among, folders))))

        work, started = Workspace(*places, self._folder_of, distribute), time.monotonic()
        notice = threading.Timer(QUIET_SECONDS, log.info, [f"{stage.name}: running"])
        notice.start()
        try:
            facts = work.on_every_rank(stage.run) if stage.distributed else stage.run(work)
        finally:
            notice.cancel()
        check_arrays(entry.output)
        seconds = time.monotonic() - started
        with ThreadPoolExecutor(1) as pool:  # hashing stays here, where Ctrl-C ends it
            on_disk, digest = pool.submit(sync, entry.output), digest_of(entry.output)
        on_disk.result()
        record = {"digest": digest, "seconds": seconds, "facts": facts or {}}
        entry.finish(record)
        return json.loads(json.dumps(record))  # as a job that reuses the stage will read it


def _folder_among(folders: list[tuple[Stage, Path]], source: Stage | Path) -> Path:
    return source if isinstance(source, Path) else next(path for stage, path in folders if stage is source)
