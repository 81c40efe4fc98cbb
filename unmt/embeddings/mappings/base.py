"""What the mappings between two spaces of word vectors have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from unmt.embeddings.device import CPU, Device, Matrix
from unmt.embeddings.skipgram import VectorSettings
from unmt.embeddings.vectors import Vectors
from unmt.options import Count, Positive, Weight


class Maps(NamedTuple):
    """Each takes one language's vectors, multiplied on the right, into a space that both share."""

    a: Matrix
    b: Matrix


@dataclass(frozen=True)
class MappingSettings(ABC):
    vectors: VectorSettings = field(default_factory=VectorSettings)
    vocabulary: Count = 2000  # the most frequent words, among which a mapping looks for pairs
    candidates: Count = 30  # kept for each phrase
    temperature: Positive = 0.05  # of the softmax over a phrase's CSLS scores
    faiss: bool = False  # approximate retrieval, for vocabularies of hundreds of thousands
    min_quality: Weight = 0.3  # below this, no mapping was found

    @abstractmethod
    def align(
        self,
        a: Vectors,
        b: Vectors,
        rng: np.random.Generator,
        anchor: Matrix | None = None,
        device: Device = CPU,
    ) -> Maps:
        """Map two sets of normalised vectors of single words. `anchor` stands for seeds (`orthogonal`)."""
