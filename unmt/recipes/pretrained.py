"""What `system.pretrained` names: a language model that fixes a neural system's vocabulary and layers."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from unmt.data.vocabulary import Vocabulary
from unmt.encoders.importing import architecture_of
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.options import Overrides, choose
from unmt.pipeline.stage import Stage
from unmt.recipes.base import Job
from unmt.stages.pretrained import HubImport
from unmt.stages.text import Monolingual
from unmt.translators.folder import kind_of

SETTING = "system.pretrained"


@dataclass(frozen=True)
class Pretrained:
    folder: Stage | Path  # of a language model
    shape: Overrides
    subwords: int  # for a hub model, an estimate


def find_pretrained(job: Job, name: str, subwords: int | None) -> Pretrained:
    """For the languages of `job.texts`. `subwords` and `job.model` are the user's, and must agree with the model."""
    source = EncoderSource.find(name, SETTING)
    if source.is_hub:
        return _hub_model(job, source, job.texts, subwords)
    found, languages = _own_model(job, source, subwords)
    if languages != list(job.texts):
        raise UserError(f"{SETTING}: {name} knows {' and '.join(languages)} only")
    return found


def find_encoder(job: Job, name: str, subwords: int | None) -> Pretrained:
    """To read text with: a hub model with its whole vocabulary, or one of ours that knows `data.src`."""
    source = EncoderSource.find(name, SETTING, job.direction[:1])
    if not source.is_hub:
        return _own_model(job, source, subwords)[0]
    if subwords:
        raise UserError(f"system.subwords={subwords}, but a classifier keeps all the pieces of {name}")
    return _hub_model(job, source, {}, None)


def _hub_model(
    job: Job, source: EncoderSource, texts: Mapping[str, Monolingual], subwords: int | None
) -> Pretrained:
    shape, pieces = architecture_of(source.folder)
    layers = choose(
        Architecture, "model", {"encoder_layers": job.model.get("encoder_layers")}, **asdict(shape)
    )
    shape = replace(shape, encoder_layers=min(shape.encoder_layers, layers.encoder_layers))  # the lowest ones
    _check(job, shape)
    size = min(pieces, job.size.distinct_words, subwords or pieces) if texts else pieces
    return Pretrained(HubImport(source, shape, texts, subwords), asdict(shape), size)


def _own_model(job: Job, source: EncoderSource, subwords: int | None) -> tuple[Pretrained, list[str]]:
    if kind_of(source.folder) != "language_model":
        raise UserError(f"{SETTING}: {source.name} is not a pretrained language model (system=xlm)")
    vocabulary, shape = Vocabulary.load(source.folder), Architecture.load(source.folder)
    _check(job, shape)
    _agree("system.subwords", subwords, len(vocabulary.subwords))
    return Pretrained(source.folder, asdict(shape), len(vocabulary.subwords)), vocabulary.languages


def _check(job: Job, shape: Architecture) -> None:
    if job.model.get("kind"):
        raise UserError(f"{SETTING} needs model=transformer")
    for option, value in asdict(shape).items():
        if option not in ("decoder_layers", "dropout", "shared_embeddings"):
            _agree(f"model.{option}", job.model.get(option), value)


def _agree(setting: str, given: object, value: object) -> None:
    if given not in (None, value):
        raise UserError(f"{setting}={given}, but the pretrained model has {value}")
