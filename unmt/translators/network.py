"""A model with all that it needs to read text. Pretraining stores one; a neural translator adds to one."""

from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file, save

from unmt.data.vocabulary import Vocabulary
from unmt.models.architecture import GruArchitecture, Shape, load_shape
from unmt.models.base import Seq2Seq
from unmt.models.bert import Bert
from unmt.models.gru import Gru
from unmt.models.transformer import Transformer
from unmt.translators.folder import WEIGHTS


@dataclass(frozen=True)
class Network:
    model: Seq2Seq
    vocabulary: Vocabulary

    @classmethod
    def create(cls, shape: Shape, vocabulary: Vocabulary) -> "Network":
        sizes = len(vocabulary.subwords), len(vocabulary.languages)
        if isinstance(shape, GruArchitecture):
            return cls(Gru(shape, *sizes), vocabulary)
        return cls((Bert if shape.bert else Transformer)(shape, *sizes), vocabulary)

    @classmethod
    def load(cls, folder: Path) -> "Network":
        network = cls.create(load_shape(folder), Vocabulary.load(folder))
        network.model.load_state_dict(load_file(folder / WEIGHTS))
        network.model.eval()
        return network

    def save(self, folder: Path) -> None:
        self.model.shape.save(folder)
        self.vocabulary.save(folder)
        # Not save_file, whose file only its owner may read.
        (folder / WEIGHTS).write_bytes(save(self.model.state_dict()))
