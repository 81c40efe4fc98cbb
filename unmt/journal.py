"""What a stage measured as it ran, one JSON object a line. It stays with the stage, so reuse keeps the curves."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Entry = dict[str, Any]  # {"step": int, "metrics": {name: number}, "samples": [{column: text}]}


@dataclass(frozen=True)
class Journal:
    path: Path

    def write(
        self, step: int, metrics: Mapping[str, float], samples: Sequence[Mapping[str, str]] = ()
    ) -> None:
        with self.path.open("ab") as file:
            file.write(json.dumps({"step": step, "metrics": metrics, "samples": samples}).encode() + b"\n")

    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def truncate(self, size: int) -> None:
        """Forget what was written after the checkpoint that a run resumes from."""
        with self.path.open("ab") as file:
            file.truncate(min(size, self.size()))

    def read(self, offset: int = 0) -> Iterator[tuple[Entry, int]]:
        """The complete entries from a byte offset on, each with the offset after it."""
        if self.path.exists():
            with self.path.open("rb") as file:
                file.seek(offset)
                for line in file:
                    if line.endswith(b"\n"):
                        offset += len(line)
                        yield json.loads(line), offset
