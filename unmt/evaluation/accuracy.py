"""A classifier's accuracy in one language."""

from collections.abc import Sequence
from typing import TypedDict


class Accuracy(TypedDict):
    accuracy: float  # these two in percent
    majority: float  # of always giving the most frequent training label
    examples: int


def accuracy(found: Sequence[str], expected: Sequence[str], majority: str) -> Accuracy:
    right = sum(a == b for a, b in zip(found, expected, strict=True))
    count = len(expected)
    return {
        "accuracy": 100 * right / count,
        "majority": 100 * expected.count(majority) / count,
        "examples": count,
    }
