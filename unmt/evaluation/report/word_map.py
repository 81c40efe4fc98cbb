"""A picture of a word space: some words of one language, each with its nearest neighbour in the other.

The layout is t-SNE (van der Maaten and Hinton 2008), with affinities from the neighbours' ranks in place of a
perplexity, and with the points then spread more evenly to leave room for their labels.
"""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unmt.embeddings.retrieval import Matrix, exact_search
from unmt.evaluation.report.word_space import WordSpace

DRAWN, LISTED, AMONG = 60, 12, 400  # so many words are drawn and listed, among so many of the most frequent
NEIGHBOURS = 3
AFFINE = 10  # neighbours that attract a point
ITERATIONS = 250
SCREENS = {"wide": (900, 560), "narrow": (330, 560)}  # pixels that labels are fitted in
LINE, LETTER = 14, 7  # a label's height, and its width per character

Candidates = Callable[[str, str], list[tuple[str, float]]]  # of a word of the given language, best first


def word_map(space: WordSpace, origin: str, candidates: Candidates | None = None) -> dict[str, Any]:
    """As plain values. Without `candidates`, neighbours are by cosine."""
    a, b = space
    other = {a: b, b: a}
    index = {language: {word: row for row, word in enumerate(space[language].texts)} for language in space}

    def nearest(words: Sequence[str], language: str) -> list[list[tuple[str, float]]]:
        if candidates:
            return [candidates(word, language)[:NEIGHBOURS] for word in words]
        keys = space[other[language]]
        queries = space[language].vectors[[index[language][word] for word in words]]
        return [
            [(keys.texts[row], float(score)) for row, score in zip(rows, scores, strict=True)]
            for rows, scores in zip(*exact_search(queries, keys.vectors, NEIGHBOURS), strict=True)
        ]

    def best(words: Sequence[str], language: str) -> dict[str, str]:
        found = zip(words, nearest(words, language), strict=True)
        return {word: near[0][0] for word, near in found if near and near[0][0] in index[other[language]]}

    sources = _spread(space[a].texts, DRAWN)
    forward = best(sources, a)
    targets = list(dict.fromkeys(forward.values()))
    backward = best(targets, b)
    words = [(a, word) for word in sources] + [(b, word) for word in targets]
    places = _layout(np.stack([space[language].vectors[index[language][word]] for language, word in words]))
    points = [
        {"text": word, "side": int(language == b), "x": x, "y": y, "screens": []}
        for (language, word), (x, y) in zip(words, places.round(1).tolist(), strict=True)
    ]
    links = [
        (words.index((a, source)), words.index((b, target)), backward.get(target) == source)
        for source, target in forward.items()
    ]
    _place_labels(points, links)
    listed = {language: _spread(space[language].texts, LISTED) for language in space}
    return {
        "languages": [a, b],
        "origin": origin,
        "points": points,
        "links": links,
        "neighbours": [list(zip(shown, nearest(shown, code), strict=True)) for code, shown in listed.items()],
    }


def _spread(words: Sequence[str], count: int) -> list[str]:
    """From the most frequent to the rarer, with more of the former."""
    ranks = np.linspace(0, 1, count) ** 1.7 * (min(AMONG, len(words)) - 1)
    return [words[rank] for rank in np.unique(ranks.astype(int))]


def _layout(vectors: Matrix) -> NDArray[np.float64]:
    """[points, 2] in percent."""
    count, similarities = len(vectors), vectors @ vectors.T
    np.fill_diagonal(similarities, -np.inf)
    ranks = (-similarities).argsort(axis=1).argsort(axis=1) + 1
    wanted = np.where(ranks <= min(AFFINE, count - 1), 1 / ranks, 0)
    wanted = (wanted + wanted.T) / max(1, 2 * wanted.sum())
    points, velocity = np.random.default_rng(0).normal(0, 0.01, (count, 2)), np.zeros((count, 2))
    for iteration in range(ITERATIONS):
        lengths = (points**2).sum(axis=1)
        kernel = 1 / (1 + lengths + lengths[:, None] - 2 * points @ points.T)
        np.fill_diagonal(kernel, 0)
        exaggeration = 4 if iteration < ITERATIONS // 4 else 1
        forces = (exaggeration * wanted - kernel / max(kernel.sum(), 1e-12)) * kernel
        velocity = 0.8 * velocity + count * (forces @ points - forces.sum(axis=1)[:, None] * points)
        points += velocity
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    even = points.argsort(axis=0).argsort(axis=0) / max(1, count - 1)
    return np.array([7, 5]) + np.array([86, 90]) * (scaled + even) / 2


def _place_labels(points: list[dict[str, Any]], links: Sequence[tuple[int, int, bool]]) -> None:
    """A pair's higher word is labelled above, and its lower below. On each screen, both labels fit or neither shows."""
    for source, target, _ in reversed(links):  # a word in several pairs follows the first
        above = points[source]["y"] <= points[target]["y"]
        points[source]["above"], points[target]["above"] = above, not above
    for point in points:
        point.setdefault("above", True)
    groups = [link[:2] for link in links]
    unlinked = set(range(len(points))).difference(*groups)
    for screen, (width, height) in SCREENS.items():
        taken: list[tuple[float, float, float]] = []  # each label's centre and half its width
        for group in [*groups, *zip(sorted(unlinked))]:
            new = [points[number] for number in group if screen not in points[number]["screens"]]
            boxes = [
                (
                    point["x"] * width / 100,
                    point["y"] * height / 100 + (-11 if point["above"] else 11),
                    _width(point["text"]) / 2 + 2,
                )
                for point in new
            ]
            inside = all(half - 12 <= x <= width + 12 - half for x, _, half in boxes)
            if inside and not any(
                abs(x - u) < half + reach and abs(y - v) < LINE
                for x, y, half in boxes
                for u, v, reach in taken
            ):
                taken += boxes
                for point in new:
                    point["screens"].append(screen)


def _width(text: str) -> float:
    return LETTER * sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)
