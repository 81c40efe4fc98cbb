"""A Transformer with all that it needs to read text. Pretraining stores one; a neural translator adds to one."""

from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file, save_file

from unmt.data.vocabulary import Vocabulary
from unmt.models.architecture import Architecture
from unmt.models.transformer import Transformer


@dataclass(frozen=True)
class Network:
    model: Transformer
    vocabulary: Vocabulary

    @classmethod
    def create(cls, shape: Architecture, vocabulary: Vocabulary) -> "Network":
        return cls(Transformer(shape, len(vocabulary.subwords), len(vocabulary.languages)), vocabulary)

    @classmethod
    def load(cls, folder: Path) -> "Network":
        network = cls.create(Architecture.load(folder), Vocabulary.load(folder))
        network.model.load_state_dict(load_file(folder / "weights.safetensors"))
        network.model.eval()
        return network

    def save(self, folder: Path) -> None:
        self.model.shape.save(folder)
        self.vocabulary.save(folder)
        save_file(self.model.state_dict(), folder / "weights.safetensors")
