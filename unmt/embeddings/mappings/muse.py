"""MUSE (Conneau et al. 2018): a near-orthogonal map learns to fool a discriminator, and is then refined.

The paper's discriminator (two layers of 2,048, trained by plain SGD) needs a GPU. Ours is small and trains by
Adam on larger batches, in NumPy, as at this size autograd would cost more than the arithmetic. A run often
fails, so there are several, the later ones from random maps, and they are compared after refinement.
With seeds there is one run, from the map that fits them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from unmt.embeddings.device import CPU, Device
from unmt.embeddings.mappings.base import MappingSettings, Maps
from unmt.embeddings.mappings.orthogonal import best_matches, nearest_orthogonal, random_orthogonal, refine
from unmt.embeddings.retrieval import Matrix, unit_rows
from unmt.embeddings.vectors import Vectors
from unmt.options import Count, Natural

BATCH = 128  # words of each language
SMOOTHING = 0.1  # of the discriminator's labels
DROPOUT = 0.1  # of its input
LEAK = np.float32(0.2)  # of its rectifiers
DISCRIMINATOR_RATE = 3e-3
MAP_RATE = 0.15  # at the start, as a share of the map's typical entry; it falls to zero
ORTHOGONALITY = 0.5  # the paper's beta; a half undoes a small departure in one step
CHECKPOINTS = 4  # in a run


@dataclass(frozen=True)
class MuseSettings(MappingSettings):
    runs: Count = 12  # the best is kept, as many adversarial runs find nothing
    steps: Count = 4000  # in each run
    hidden: Count = 128  # units in each of the discriminator's two layers
    refinements: Natural = 20

    def align(
        self,
        a: Vectors,
        b: Vectors,
        rng: np.random.Generator,
        anchor: Matrix | None = None,
        device: Device = CPU,
    ) -> Maps:
        x, y = a.matrix[: self.vocabulary], b.matrix[: self.vocabulary]
        identity, criterion = np.eye(x.shape[1], dtype=np.float32), partial(_criterion, x, y, device)
        first, runs = (identity, self.runs) if anchor is None else (nearest_orthogonal(anchor), 1)
        results = []
        for run in tqdm(range(runs), "adversarial runs", leave=False, disable=None):
            start = random_orthogonal(len(identity), rng) if run else first
            best = max(self._compete(x, y, start, rng), key=criterion)
            results.append(refine(x, y, best, self.refinements, anchor, device))
        return Maps(max(results, key=criterion), identity)

    def _compete(self, x: Matrix, y: Matrix, start: Matrix, rng: np.random.Generator) -> Iterator[Matrix]:
        """The map at each checkpoint of one run."""
        mapping, scale = start.copy(), len(start) ** 0.5  # the scale gives coordinates unit variance
        discriminator = Discriminator([len(start), self.hidden, self.hidden, 1], rng)
        judge, forger = Adam(discriminator.parameters, DISCRIMINATOR_RATE), Adam([mapping], 0)
        is_mapped = np.repeat(np.array([[1 - SMOOTHING], [SMOOTHING]], np.float32), BATCH, axis=0)
        for step in range(1, self.steps + 1):
            sources, targets = (scale * side[rng.integers(len(side), size=BATCH)] for side in (x, y))
            batch = np.concatenate([sources @ mapping, targets])
            kept = rng.random(batch.shape, np.float32) >= DROPOUT
            judge.step(discriminator.gradients(batch * kept / (1 - DROPOUT), is_mapped)[1])
            forger.rate = MAP_RATE / scale * (1 - step / self.steps)
            forger.step([sources.T @ discriminator.gradients(batch[:BATCH], 1 - is_mapped[:BATCH])[0]])
            mapping += ORTHOGONALITY * (mapping - mapping @ mapping.T @ mapping)
            if (self.steps - step) % max(1, self.steps // CHECKPOINTS) == 0:
                yield mapping.copy()


def _criterion(x: Matrix, y: Matrix, device: Device, mapping: Matrix) -> float:
    """The mean cosine between a word and its CSLS neighbour."""
    mapped = unit_rows(x @ mapping)
    return float((mapped * y[best_matches(mapped, y, device)[0]]).sum(axis=1).mean())


class Discriminator:
    """A perceptron with leaky rectifiers and one logit as its output."""

    def __init__(self, sizes: list[int], rng: np.random.Generator) -> None:
        self.layers = [
            (rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5, np.zeros(outputs, np.float32))
            for inputs, outputs in pairwise(sizes)
        ]
        self.parameters = [array for layer in self.layers for array in layer]

    def gradients(self, batch: Matrix, labels: Matrix) -> tuple[Matrix, list[Matrix]]:
        """Of the summed cross-entropy, with respect to the batch and to `parameters`."""
        inputs, slopes = [], []
        for depth, (weight, bias) in enumerate(self.layers):
            slopes.append(np.maximum(batch > 0, LEAK) if depth else np.float32(1))
            inputs.append(batch * slopes[-1])
            batch = inputs[-1] @ weight + bias
        error, gradients = expit(batch) - labels, []
        for weight, _ in reversed(self.layers):
            gradients += [error.sum(axis=0), inputs.pop().T @ error]
            error = error @ weight.T * slopes.pop()
        return error, gradients[::-1]


class Adam:
    """Updates arrays in place, with the short memories usual for adversarial training."""

    def __init__(self, parameters: list[Matrix], rate: float) -> None:
        self.moments = [(array, np.zeros_like(array), np.zeros_like(array)) for array in parameters]
        self.rate, self.steps = rate, 0

    def step(self, gradients: list[Matrix]) -> None:
        self.steps += 1
        rate = self.rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.5**self.steps)
        for (array, mean, square), gradient in zip(self.moments, gradients, strict=True):
            mean += 0.5 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= rate * mean / (np.sqrt(square) + 1e-8)
