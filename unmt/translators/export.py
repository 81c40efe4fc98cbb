"""Writing a model as folders that CTranslate2 loads, one per direction, and that are model folders of ours too."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from unmt.data.subwords import SentencePieces
from unmt.data.vocabulary import Vocabulary
from unmt.errors import UserError
from unmt.models.bert import Bert
from unmt.models.transformer import Transformer
from unmt.translators import directions
from unmt.translators.base import Translator
from unmt.translators.conversion import convert
from unmt.translators.exported import ExportedTranslator, Settings
from unmt.translators.folder import write_index
from unmt.translators.hybrid import HybridTranslator
from unmt.translators.neural import NeuralTranslator
from unmt.translators.pivot import LEGS, PivotTranslator

log = logging.getLogger(__name__)


def export(
    model: Translator, folder: Path, pairs: Sequence[tuple[str, str]], quantization: str
) -> list[Path]:
    """Write these directions into an empty folder. Returns the folders for CTranslate2."""
    folder.mkdir(exist_ok=True)
    if isinstance(model, PivotTranslator):
        return _export_pivot(model, folder, pairs, quantization)
    if isinstance(model, HybridTranslator):
        return export(model.neural, folder, _neural_directions(model, pairs), quantization)
    if isinstance(model, ExportedTranslator | directions.Directions):
        raise UserError("this model is exported already; start from the one that was trained")
    if not isinstance(model, NeuralTranslator):
        raise UserError("--format ctranslate2 is for a network; a phrase-based model takes --format moses")
    if len(pairs) == 1:
        _export_direction(model, folder, *pairs[0], quantization)
        return [folder]
    for pair in pairs:
        export(model, directions.subfolder(folder, *pair), [pair], quantization)
    (folder / directions.FILE).write_text(json.dumps(pairs))
    write_index(folder, "directions")
    return [directions.subfolder(folder, *pair) for pair in pairs]


def _export_pivot(
    model: PivotTranslator, folder: Path, pairs: Sequence[tuple[str, str]], quantization: str
) -> list[Path]:
    steps = [step for pair in pairs for step in model.routes[pair]]
    legs = {name: getattr(model, name) for name in LEGS}
    needed = {name: sorted({step[1:] for step in steps if step[0] is leg}) for name, leg in legs.items()}
    if not all(needed.values()):  # nothing goes through the pivot
        return export(steps[0][0], folder, pairs, quantization)
    written = [
        path for name in LEGS for path in export(legs[name], folder / name, needed[name], quantization)
    ]
    write_index(folder, "pivot")
    return written


def _neural_directions(model: HybridTranslator, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Those that the hybrid uses its network for."""
    used = [
        (src, tgt)
        for src, tgt in pairs
        if (src, tgt) in model.neural.directions and (model.trust is None or model.trust.get(src))
    ]
    unused = " or ".join(f"{src} to {tgt}" for src, tgt in pairs if (src, tgt) not in used)
    if not used:
        raise UserError(
            f"this hybrid does not use its network for {unused}; export its subfolder phrase_based with "
            "--format moses, or its subfolder neural all the same"
        )
    if unused:
        log.warning("%s is left out, as the hybrid does not use its network for it", unused)
    log.warning(
        "only the hybrid's network is exported, so translations will be those of its subfolder neural"
    )
    return used


def _export_direction(model: NeuralTranslator, folder: Path, src: str, tgt: str, quantization: str) -> None:
    network, vocabulary = model.network.model, model.network.vocabulary
    if not isinstance(network, Transformer):
        raise UserError("CTranslate2 runs Transformers only, and this model is a GRU")
    if isinstance(network, Bert) or not isinstance(vocabulary.subwords, SentencePieces):
        raise UserError("this model was started from a hub encoder, whose layout CTranslate2 does not have")
    source, target = map(vocabulary.languages.index, (src, tgt))
    convert(network, vocabulary.subwords.names, source, target, quantization).save(str(folder))
    orthographies = {code: vocabulary.orthographies[code] for code in (src, tgt)}  # read back in this order
    Vocabulary(vocabulary.subwords, orthographies).save(folder)
    Settings(src, tgt, quantization, model.longest, model.faithful).save(folder)
    if model.faithful:
        exported = ExportedTranslator.load(folder)
        exported.copying().complete()
        exported.runtime.settings.save(folder)
    write_index(folder, "ctranslate2")
