"""A seeded sample of a crawled corpus, in constant memory: selection sampling (Knuth's Algorithm S)."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator


def usable_rows(rows: Iterable[tuple[bytes, ...]], dropped: Counter[str]) -> Iterator[list[str]]:
    """Decode rows of aligned lines. A row with a blank or damaged side is dropped whole, and counted."""
    for row in rows:
        lines = [line.decode("utf-8", "replace") for line in row]
        for line in lines:
            if "\ufffd" in line:  # from invalid bytes here, or from an earlier program that met some
                dropped["lines with invalid bytes"] += 1
                break
            if not line.strip():
                dropped["blank lines"] += 1
                break
        else:
            yield lines


def sample[Item](items: Iterable[Item], total: int, size: int, seed: int) -> Iterator[Item]:
    """Exactly `size` of the `total` items, or all, in their order. Every subset is as likely as any other."""
    draw = random.Random(seed).random
    for left, item in zip(range(total, 0, -1), items, strict=True):
        if draw() * left < size:
            size -= 1
            yield item
