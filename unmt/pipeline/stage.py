"""A stage: frozen settings and upstream stages, from which one folder is made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar

from unmt.journal import Journal

Facts = dict[str, Any]  # what a stage reports, as JSON; "warnings" are repeated whenever it is reused


@dataclass(frozen=True)
class Workspace:
    output: Path  # empty at the start
    scratch: Path  # survives an interruption, and is deleted at the end
    journal: Journal
    folder_of: Callable[["Stage | Path"], Path]  # a stage's output; a path stands for itself
    distribute: Callable[[Callable[["Workspace"], Any]], Any] | None = None

    def on_every_rank[Result](self, task: Callable[["Workspace"], Result]) -> Result:
        """Run a method of the stage on each of the job's ranks, and return rank 0's result."""
        return self.distribute(task) if self.distribute else task(self)


class Stage(ABC):
    """Subclasses are frozen dataclasses.

    Every field is in the cache key, but for those with `compare=False`: they say how it runs, not what it makes.
    """

    version: ClassVar[int] = 1  # raise it when the same settings come to give another result
    results: ClassVar[str] = ""  # a glob of the files in its output that users get a copy of
    distributed: ClassVar[bool] = False  # whether every rank calls `run`

    @property
    @abstractmethod
    def name(self) -> str:
        """Unique within a recipe. For people only: it is not in the key."""

    @property
    def summary(self) -> str:
        """The sizes that were chosen, to print before anything runs."""
        return ""

    @property
    def supervision(self) -> str:
        """What it brings into a run that the results must own up to, if anything."""
        return ""

    @property
    def extra(self) -> str:
        """The optional package that it needs, if any, so that a job can ask for it before anything trains."""
        return ""

    @abstractmethod
    def run(self, work: Workspace) -> Facts | None: ...


def describe(value: Any, of_input: Callable[[Stage | Path], Any]) -> Any:
    """A stage's keyed fields as plain values, with `of_input` of each upstream stage and each path."""

    def inner(item: Any) -> Any:
        return of_input(item) if isinstance(item, Stage | Path) else describe(item, of_input)

    if is_dataclass(value):
        settings = {f.name: inner(getattr(value, f.name)) for f in fields(value) if f.compare}
        return {"type": type(value).__name__, **settings}
    if isinstance(value, Mapping):
        return {key: inner(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    return value


def inputs(stage: Stage) -> list[Stage | Path]:
    """The stages and paths that a stage reads."""
    found: list[Stage | Path] = []
    describe(stage, found.append)
    return found


def graph(*goals: Stage) -> Iterator[Stage]:
    """The goals and all that they need, once each, upstream first."""
    seen: set[int] = set()

    def visit(stage: Stage) -> Iterator[Stage]:
        if id(stage) not in seen:
            seen.add(id(stage))
            for upstream in inputs(stage):
                if isinstance(upstream, Stage):
                    yield from visit(upstream)
            yield stage

    for goal in goals:
        yield from visit(goal)
