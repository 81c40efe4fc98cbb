"""A phrase table as flat arrays that load by memory map.

The source phrases form a trie whose edges are one sorted array, so that building and look-up both go a level
at a time over many phrases at once. The pairs of one source phrase are consecutive rows.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unmt.data.ragged import Ragged, load_array, offsets_of

REORDERING_FEATURES = 6  # monotone, swap, discontinuous: towards the previous phrase, then towards the next
MONOTONE, SWAP, DISCONTINUOUS = range(3)
_WORD_BITS = 32


@dataclass(frozen=True, eq=False)
class PhraseTable:
    edges: NDArray[np.int64]  # sorted (parent node << 32 | word); edge i leads to node i + 1, the root is 0
    first_rows: NDArray[np.int64]  # the pairs of node v are rows first_rows[v]:first_rows[v + 1]
    targets: Ragged  # [pairs]; a target may be empty
    scores: NDArray[np.float32]  # [pairs, features], natural logarithms
    reordering: NDArray[np.float32] | None  # [pairs, 6], natural logarithms

    @classmethod
    def build(
        cls, sources: Ragged, targets: Ragged, scores: ArrayLike, reordering: ArrayLike | None = None
    ) -> "PhraseTable":
        """From one row per phrase pair, in any order. Pairs with the same source keep their order."""
        scores = np.asarray(scores, np.float32)
        lengths = sources.lengths
        if scores.ndim != 2 or not len(sources) == len(targets) == len(scores):
            raise ValueError("a phrase table needs one source, one target and one row of scores per pair")
        if reordering is not None and np.shape(reordering) != (len(scores), REORDERING_FEATURES):
            raise ValueError(f"reordering needs {REORDERING_FEATURES} scores per pair")
        if not lengths.all():
            raise ValueError("a source phrase is empty")
        if not (np.isfinite(scores).all() and (reordering is None or np.isfinite(reordering).all())):
            raise ValueError("a phrase table's scores must be finite")

        nodes = np.zeros(len(sources), np.int64)
        edges = np.zeros(0, np.int64)
        for depth in range(lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > depth)
            keys = nodes[longer] << _WORD_BITS | sources.values[sources.offsets[longer] + depth]
            level, children = np.unique(keys, return_inverse=True)
            nodes[longer] = len(edges) + 1 + children
            edges = np.concatenate([edges, level])  # still sorted, as deeper parents have higher numbers
        order = np.argsort(nodes, kind="stable")
        return cls(
            edges,
            offsets_of(np.bincount(nodes, minlength=len(edges) + 1)),
            targets.take(order),
            scores[order],
            None if reordering is None else np.asarray(reordering, np.float32)[order],
        )

    @classmethod
    def load(cls, folder: Path) -> "PhraseTable":
        reordering = folder / "reordering.npy"
        return cls(
            load_array(folder / "edges.npy"),
            load_array(folder / "first_rows.npy"),
            Ragged.load(folder / "targets"),
            load_array(folder / "scores.npy"),
            load_array(reordering) if reordering.exists() else None,
        )

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "edges.npy", self.edges)
        np.save(folder / "first_rows.npy", self.first_rows)
        self.targets.save(folder / "targets")
        np.save(folder / "scores.npy", self.scores)
        if self.reordering is None:
            (folder / "reordering.npy").unlink(missing_ok=True)
        else:
            np.save(folder / "reordering.npy", self.reordering)

    def __len__(self) -> int:
        return len(self.scores)

    def sources(self) -> Ragged:
        """The source phrase of each row."""
        return self.phrases(np.arange(len(self.edges) + 1)).take(
            np.repeat(np.arange(len(self.edges) + 1), np.diff(self.first_rows))
        )

    def phrases(self, nodes: NDArray[np.int64]) -> Ragged:
        """The words on the way from the root to each node."""
        steps = []  # per step towards the root: the phrases still under way, and their words
        walking, at = np.flatnonzero(nodes), nodes[nodes > 0]
        lengths = np.zeros(len(nodes), np.int64)
        while len(walking):
            parents, words = np.divmod(self.edges[at - 1], 1 << _WORD_BITS)
            steps.append((walking, words))
            lengths[walking] += 1
            walking, at = walking[parents > 0], parents[parents > 0]
        offsets = offsets_of(lengths)
        values = np.empty(offsets[-1], np.int32)
        for back, (walking, words) in enumerate(steps, 1):
            values[offsets[walking + 1] - back] = words
        return Ragged(values, offsets)

    def match(self, sentences: Ragged) -> NDArray[np.int64]:
        """[tokens, longest match]: at [i, k], the node of the k + 1 words from token i on, or 0 if none.

        A negative word id matches nothing. A node may have no rows, being only the start of longer phrases.
        """
        room = np.repeat(sentences.offsets[1:], sentences.lengths) - np.arange(len(sentences.values))
        starts = np.arange(len(room) if len(self.edges) else 0)
        nodes = np.zeros(len(starts), np.int64)
        columns: list[NDArray[np.int64]] = []
        while len(starts) or not columns:
            keys = nodes << _WORD_BITS | sentences.values[starts + len(columns)]
            at = np.minimum(np.searchsorted(self.edges, keys), len(self.edges) - 1)
            found = self.edges[at] == keys
            starts, nodes = starts[found], at[found] + 1
            if len(starts) or not columns:
                columns.append(np.zeros(len(room), np.int64))
                columns[-1][starts] = nodes
            longer = room[starts] > len(columns)
            starts, nodes = starts[longer], nodes[longer]
        return np.stack(columns, axis=1)
