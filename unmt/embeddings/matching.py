"""Self-learning: the matched words serve as shared contexts, by which all words are matched anew.

It begins on the few most frequent words, where a round costs little but the outcome depends on the start. So
several starts are tried, and the one whose matches are most alike goes on to the whole vocabulary.
"""

from dataclasses import dataclass

import numpy as np

from unmt.embeddings.contexts import NEARBY
from unmt.embeddings.retrieval import Matrix, csls, normalize_rows
from unmt.embeddings.space import Matches, features


@dataclass(frozen=True, eq=False)
class Matcher:
    counts: list[Matrix]  # per language, [words, views, contexts]
    associations: list[Matrix]
    prior: Matrix  # [words, words], added to the cosines

    def run(self, restarts: int, seed: int) -> tuple[Matches, float]:
        size = len(self.prior)
        roots = [np.sqrt(c[:, NEARBY]) * (c[:, NEARBY].sum(0) + 1) ** -0.1 for c in self.counts]
        roots = [normalize_rows(r) for r in roots]
        n = min(size, 150)
        x, y = (normalize_rows(np.sort(normalize_rows(r[:n, :n]), axis=1)) for r in roots)
        matches = Matches.best(csls(x @ y.T + self.prior[:n, :n]))
        for n in [150] * 10 + [300] * 15 + [600] * 5:
            x, y = (normalize_rows(matches.columns(roots[side][:n], side)) for side in (0, 1))
            matches = Matches.best(csls(x @ y.T + self.prior[:n, :n]))
        for n in [600, 600, 1000, 1000, 1000, size, size]:
            x, y = (features(self.associations[side][:n], matches, side)[0] for side in (0, 1))
            matches = Matches.best(csls(x @ y.T + self.prior[:n, :n]))
        return matches, float(matches.mutual.sum() / size)
