"""What a stage measured as it ran, one JSON object a line. It stays with the stage, so reuse keeps the curves."""

import json
from collections.abc import Mapping, Sequence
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

    def read(self, start: int = 0) -> list[Entry]:
        """The complete entries from the one with this number on. A resumed stage gives its entries the same numbers."""
        lines = self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []
        return [json.loads(line) for line in lines[start:]]
