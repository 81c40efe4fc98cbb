"""What `system.pretrained` names: a language model that fixes a neural system's vocabulary and layers."""

from dataclasses import asdict, dataclass
from pathlib import Path

from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.options import Overrides
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job
from unmt.translators.folder import kind_of


@dataclass(frozen=True)
class Pretrained:
    folder: Stage | Path  # of a language model
    shape: Overrides
    subwords: int


def find_pretrained(job: Job, name: str, subwords: int | None) -> Pretrained:
    """`subwords` and `job.model` are the user's options, which must agree with the model."""
    folder = Path(name)
    if kind_of(folder) != "language_model":
        raise UserError(f"system.pretrained: {folder} is not a pretrained language model (system=xlm)")
    vocabulary, shape = Vocabulary.load(folder), asdict(Architecture.load(folder))
    if vocabulary.languages != list(job.texts):
        raise UserError(f"system.pretrained: {folder} knows {' and '.join(vocabulary.languages)} only")
    fixed = [
        (f"model.{option}", job.model.get(option), shape[option])
        for option in shape
        if option not in ("decoder_layers", "dropout")
    ]
    for setting, given, value in [*fixed, ("system.subwords", subwords, len(vocabulary.subwords))]:
        if given not in (None, value):
            raise UserError(f"{setting}={given}, but the pretrained model has {value}")
    return Pretrained(folder, shape, len(vocabulary.subwords))
