"""A whole Moses model: moses.ini and the files that it names."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from unmt.data.text import write_lines
from unmt.errors import UserError
from unmt.smt.decoder import Search
from unmt.smt.lm import read_arpa, write_arpa
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.moses.escaping import escape, unescape
from unmt.smt.moses.ini import FEATURES, USUAL_NAMES, Feature, Ini, read_ini
from unmt.smt.moses.tables import read_tables, write_table
from unmt.smt.phrase_table import REORDERING_FEATURES

KENLM_MAGIC = b"mmap lm "
FILES = {"table": "phrase-table.gz", "reordering": "reordering-table.gz", "lm": "lm.arpa.gz"}


@dataclass(frozen=True, eq=False)
class MosesModel:
    model: PhraseModel  # its words are spelt as in the files, such as &quot;
    search: Search
    names: dict[str, str]  # group of weights -> the name of its feature in moses.ini

    def unescaped(self) -> PhraseModel:
        """The model for plain tokens, such as ", undoing what `export_model` does."""
        return _respell(self.model, unescape)


def read_model(path: Path) -> MosesModel:
    """Read a moses.ini, whose relative paths start at its folder. A feature that it lacks weighs nothing."""
    ini = read_ini(path)
    files = {g: path.parent / f.options["path"] for g, f in ini.features.items() if "path" in f.options}
    for group, file in files.items():
        if not file.is_file():
            raise UserError(f"{path}: {ini.features[group].name} needs {file}, which is not a file")
    with suppress(OSError), files["lm"].open("rb") as lm_file:  # read_arpa reports a file it cannot read
        if lm_file.read(len(KENLM_MAGIC)) == KENLM_MAGIC:
            raise UserError(f"{files['lm']}: KenLM's binary format is not supported; give the ARPA file")
    options = ini.features["table"].options
    source_words, target_words, table = read_tables(
        files["table"], int(options["num-features"]), files.get("reordering"), ini.max_phrase_length
    )
    weights = dict.fromkeys(FEATURES, 0.0) | {group: f.weights for group, f in ini.features.items()}
    lm = read_arpa(files["lm"])
    return MosesModel(
        PhraseModel(
            source_words, target_words, table, lm, weight_vector(table, **weights), ini.distortion_limit
        ),
        Search(beam=ini.stack or Search.beam, table_limit=int(options.get("table-limit", 20))),
        {group: feature.name for group, feature in ini.features.items()},
    )


def export_model(model: PhraseModel, folder: Path, table_limit: int = Search.table_limit) -> Path:
    """Write a model of plain tokens, for Moses to run in `folder` on escaped text. Gives the moses.ini."""
    if model.lm.order < 2:
        raise UserError("Moses needs a language model of order 2 or more")
    if not len(model.table):
        raise UserError("Moses needs a phrase table that is not empty")
    model, table = _respell(model, escape), model.table
    folder.mkdir(parents=True, exist_ok=True)
    for group, scores in ("table", table.scores), ("reordering", table.reordering):
        if scores is not None:
            write_table(folder / FILES[group], table, scores, model.source_words, model.target_words)
    write_arpa(model.lm, folder / FILES["lm"])

    factors = {"input-factor": "0", "output-factor": "0"}
    options = {
        "table": {"num-features": str(table.scores.shape[1]), "table-limit": str(table_limit), **factors},
        "reordering": {
            "num-features": str(REORDERING_FEATURES),
            "type": "wbe-msd-bidirectional-fe-allff",
            **factors,
        },
        "lm": {"factor": "0", "order": str(model.lm.order)},
    }
    features = {
        group: Feature(
            USUAL_NAMES[group], options[group] | {"path": FILES[group]} if group in FILES else {}, weights
        )
        for group, weights in model.named_weights.items()
        if weights
    }
    ini = Ini(features, model.distortion_limit, int(table.sources().lengths.max()))
    write_lines(folder / "moses.ini", ini.lines())
    return folder / "moses.ini"


def _respell(model: PhraseModel, spell: Callable[[str], str]) -> PhraseModel:
    sources, targets, lm_words = (
        list(map(spell, words)) for words in (model.source_words, model.target_words, model.lm.words)
    )
    for words in (sources, targets, lm_words):
        for word, count in Counter(words).most_common(1):
            if count > 1:
                raise UserError(f"the model has the word {word} both escaped and unescaped")
    return replace(model, source_words=sources, target_words=targets, lm=replace(model.lm, words=lm_words))
