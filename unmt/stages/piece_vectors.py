"""Stages that train fastText vectors of the BPE pieces, from which a network's embeddings start."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unmt.data.ragged import Ragged
from unmt.data.subwords import Subwords
from unmt.data.words import WordCorpus
from unmt.embeddings.mappings.base import Maps
from unmt.embeddings.mappings.induction import JUDGED_WORDS, rank_agreement
from unmt.embeddings.mappings.vecmap import VecMapSettings, reweight
from unmt.embeddings.retrieval import Matrix, normalize_rows, unit_rows
from unmt.embeddings.skipgram import VectorSettings, train_word_vectors
from unmt.embeddings.vectors import Vectors
from unmt.errors import UserError
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.pieces import Pieces, PieceTranslations, sample_rows
from unmt.threads import thread_map

SAMPLE = 1_000_000  # sentences per language
TOKENS = 1_000_000  # a small corpus gets up to four times the epochs, to reach this many
SEED_PAIRS = 5000  # at most, of the most frequent pieces


@dataclass(frozen=True)
class PieceVectors(Stage):
    """Writes unit vectors [languages, pieces, dimension], which are zero for a piece that the text lacks."""

    pieces: Mapping[str, Pieces]
    dimension: int
    seed: int

    name = "piece_vectors"
    extra = "vectors"

    @abstractmethod
    def fill(self, work: Workspace, vectors: NDArray[np.float32], corpora: list[WordCorpus]) -> Facts: ...

    def run(self, work: Workspace) -> Facts:
        stages = list(self.pieces.values())
        texts = Subwords.load(work.folder_of(stages[0].vocabulary)).texts
        names = [text or f"\x00{piece}" for piece, text in enumerate(texts)]  # bytes have no text
        corpora = [
            WordCorpus(names, sample_rows(work.folder_of(stage) / "train", SAMPLE)) for stage in stages
        ]
        vectors = np.zeros((len(stages), len(names), self.dimension), np.float32)
        facts = self.fill(work, vectors, corpora)
        np.save(work.output / "vectors.npy", vectors)
        return facts

    def load(self, work: Workspace) -> NDArray[np.float32]:
        return np.load(work.folder_of(self) / "vectors.npy")

    def train(self, corpus: WordCorpus) -> tuple[NDArray[np.int64], Matrix]:
        """The pieces that occur, from the most frequent down, and their centred unit vectors."""
        least = VectorSettings.epochs
        epochs = min(max(least, TOKENS // len(corpus.sentences.values)), 4 * least)
        settings = VectorSettings(
            "fasttext", self.dimension, epochs=epochs, subsample=1e-3, min_count=1, words=len(corpus.words)
        )
        vectors = train_word_vectors(corpus, settings, self.seed)
        pieces = np.argsort(-corpus.counts, kind="stable")[: np.count_nonzero(corpus.counts)]
        return pieces, normalize_rows(vectors.matrix[[vectors.index[corpus.words[i]] for i in pieces]])


@dataclass(frozen=True)
class JointPieceVectors(PieceVectors):
    """Lample et al. (2018b): one model of all languages' text, which the pieces that they share hold together."""

    @property
    def summary(self) -> str:
        return f"fastText in {self.dimension} dimensions on the joint text"

    def fill(self, work: Workspace, vectors: NDArray[np.float32], corpora: list[WordCorpus]) -> Facts:
        joint = Ragged.concatenate([corpus.sentences for corpus in corpora])
        shuffled = joint.take(np.random.default_rng(self.seed).permutation(len(joint)))
        pieces, matrix = self.train(WordCorpus(corpora[0].words, shuffled))
        vectors[:, pieces] = matrix
        return {"pieces": len(pieces)}


@dataclass(frozen=True)
class MappedPieceVectors(PieceVectors):
    """Artetxe et al. (2018): a model of each of two languages, mapped by VecMap.

    Pieces that are aligned in sentence pairs give the map. Without pairs, VecMap's self-learning must find it.
    """

    alignment: PieceTranslations | VecMapSettings

    @property
    def summary(self) -> str:
        how = "self-learning" if isinstance(self.alignment, VecMapSettings) else "the aligned pieces"
        return f"fastText in {self.dimension} dimensions per language, mapped by {how}"

    def fill(self, work: Workspace, vectors: NDArray[np.float32], corpora: list[WordCorpus]) -> Facts:
        (a, x), (b, y) = thread_map(self.train, corpora)
        maps = self._map(work, a, x, b, y)
        x, y = unit_rows(x @ maps.a), unit_rows(y @ maps.b)
        quality = rank_agreement(x[:JUDGED_WORDS], y[:JUDGED_WORDS])
        if isinstance(self.alignment, VecMapSettings) and quality < self.alignment.min_quality:
            raise UserError(
                f"no mapping between the languages' subword vectors was found (quality {quality:.2f}): leave "
                "system.lexicon on, or set mapping=vecmap mapping.min_quality=0 to go on regardless"
            )
        vectors[0, a], vectors[1, b] = x, y
        return {"quality": round(quality, 3)}

    def _map(self, work: Workspace, a: NDArray, x: Matrix, b: NDArray, y: Matrix) -> Maps:
        if isinstance(self.alignment, VecMapSettings):
            return self.alignment.align(Vectors([], x), Vectors([], y), np.random.default_rng(self.seed))
        translations = self.alignment.load(work)
        # A pair counts by how surely each piece translates the other.
        sureness = translations.multiply(translations.T).tocsr()[a[:SEED_PAIRS]][:, b].tocoo()
        if not sureness.nnz:
            raise UserError("the sentence pairs align no subwords from which to map the embeddings")
        weights = np.sqrt(sureness.data, dtype=np.float32)[:, None]
        return reweight(x[sureness.row] * weights, y[sureness.col] * weights)
