"""What a user's name for an encoder stands for. Finding one is quick, and imports neither torch nor transformers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from unmt.data.text import read_lines
from unmt.encoders import hub
from unmt.errors import UserError
from unmt.hardware import Hardware
from unmt.translators.folder import INDEX, kind_of, supervision_of

if TYPE_CHECKING:
    from unmt.encoders.base import Encoder

_NETWORKS = {"language_model": ".", "neural": ".", "hybrid": "neural"}  # where each kind of folder has one


@dataclass(frozen=True)
class EncoderSource:
    """As a stage's field, it puts the content of the model's files into the cache key."""

    folder: Path
    name: str = field(compare=False)

    @classmethod
    def find(cls, name: str, setting: str, languages: Iterable[str] = ()) -> "EncoderSource":
        """A hub name, a folder saved by transformers, or a model folder of ours that knows these languages."""
        source = cls(Path(name), name)
        if source.is_hub and not (source.folder / "model" / INDEX).is_file():
            return cls(hub.fetch(name, setting), name)
        if (kind := kind_of(source.folder)) not in _NETWORKS:
            raise UserError(f"{setting}: {name} is a {kind} model, not a neural translator or language model")
        known = list(read_lines(source._network / "languages.txt"))
        if unknown := [language for language in languages if language not in known]:
            raise UserError(f"{setting}: {name} knows {' and '.join(known)}, but not {unknown[0]}")
        return source

    @property
    def is_hub(self) -> bool:
        return not (self.folder / INDEX).is_file()

    @property
    def supervision(self) -> str:
        """What results that use it must own up to, as `Stage.supervision` does."""
        return f"outside pretraining ({self.name})" if self.is_hub else ", ".join(supervision_of(self.folder))

    @property
    def _network(self) -> Path:
        return self.folder / _NETWORKS[kind_of(self.folder)]

    def load(self, hardware: Hardware | None = None) -> "Encoder":
        """By default on a GPU if there is one, and in bfloat16 where the device has it."""
        from unmt.encoders.bert import BertEncoder
        from unmt.encoders.network import NetworkEncoder

        hardware = (hardware or Hardware()).resolved()
        return BertEncoder(self.folder, hardware) if self.is_hub else NetworkEncoder(self._network, hardware)
