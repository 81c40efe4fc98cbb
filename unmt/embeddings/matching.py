"""Self-learning: the matched words serve as shared contexts, by which all words are matched anew.

It begins on the few most frequent words, where a round costs little but the outcome depends on the start. So
there are many starts, and the consensus of the best goes on to the whole vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unmt.embeddings.device import CPU, Device
from unmt.embeddings.retrieval import Matrix, csls, normalize_rows
from unmt.embeddings.space import Matches, features
from unmt.threads import thread_map

CORE = 300  # words on which the starts are compared
_OPENING = (60,) * 5 + (100,) * 5 + (150,) * 6 + (CORE,) * 8  # words in each round
_GROWTH = 1.5
_ROUNDS_PER_SIZE = 3
_DROPOUT = 0.3  # share of the matches that a random start ignores in a round
_CONSENSUS = 4  # best starts


@dataclass(frozen=True, eq=False)
class Matcher:
    """Both languages have the same number of words, the most frequent first."""

    associations: list[Matrix]  # per language, [words, views, contexts]
    prior: Matrix  # [words, words], added to the cosines
    device: Device = CPU  # for the rounds beyond the core, whose products are large

    def run(self, restarts: int, seed: int) -> tuple[Matches, float]:
        """The matches of all words, and the `quality` of those of the most frequent."""
        core = self._core()
        outcomes = list(thread_map(lambda start: core._open(*start), core._starts(restarts, seed)))
        outcomes = [
            outcomes[i] for i in np.argsort(-np.array(list(thread_map(core.quality, outcomes))), stable=True)
        ]
        agreed = np.mean([core._scores(matches, CORE) for matches in outcomes[:_CONSENSUS]], axis=0)
        consensus = core._learn(Matches.best(agreed), [CORE] * _ROUNDS_PER_SIZE)
        best = max(consensus, outcomes[0], key=core.quality)
        steps = int(np.ceil(np.log(max(len(self.prior) / CORE, _GROWTH)) / np.log(_GROWTH)))
        sizes = np.geomspace(len(core.prior), len(self.prior), steps + 1)[1:].round().astype(int)
        return self._learn(best, sizes.repeat(_ROUNDS_PER_SIZE).tolist()), core.quality(best)

    def quality(self, matches: Matches) -> float:
        """The mean cosine, without priors, between a word and its match, counting 0 unless it is mutual.

        Words that a small corpus lacks count 0 too, as a handful can always be matched well by chance.
        """
        rows, columns = matches.words[:, matches.mutual]
        return float(self._cosines(matches, len(self.prior))[rows, columns].sum() / CORE)

    def _core(self) -> "Matcher":
        return Matcher([a[:CORE, :, :CORE].copy() for a in self.associations], self.prior[:CORE, :CORE])

    def _starts(self, restarts: int, seed: int) -> list[tuple[Matrix, np.random.Generator | None]]:
        size = _OPENING[0]
        prior = self.prior[:size, :size]
        # Sorted, a word's associations no longer depend on the order of the contexts (Artetxe et al. 2018).
        x, y = (
            normalize_rows(np.sort(a[:size, :, :size]).reshape(len(prior), -1)) for a in self.associations
        )
        rngs = np.random.default_rng(seed).spawn(restarts)
        shaken = [(prior + 0.01 * rng.standard_normal(prior.shape, np.float32), rng) for rng in rngs]
        return [(x @ y.T + prior, None), (prior, None), *shaken]

    def _open(self, start: Matrix, rng: np.random.Generator | None) -> Matches:
        matches = Matches.best(csls(start))
        for size in _OPENING[:-_ROUNDS_PER_SIZE]:
            if rng:
                kept = rng.random(len(matches.mutual)) > _DROPOUT
                matches = Matches(matches.words[:, kept], matches.mutual[kept])
            matches = self._learn(matches, [size])
        return self._learn(matches, _OPENING[-_ROUNDS_PER_SIZE:])

    def _learn(self, matches: Matches, sizes: Sequence[int]) -> Matches:
        for size in sizes:
            matches = Matches.best(self._scores(matches, size))
        return matches

    def _scores(self, matches: Matches, size: int) -> Matrix:
        return csls(self._cosines(matches, size) + self.prior[:size, :size])

    def _cosines(self, matches: Matches, size: int) -> Matrix:
        def describe(side: int) -> Matrix:
            return features(self.associations[side][:size], matches, side)[0]

        if size <= CORE:
            return describe(0) @ describe(1).T
        return self.device.product(*thread_map(describe, (0, 1)))
