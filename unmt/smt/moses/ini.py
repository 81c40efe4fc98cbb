"""moses.ini. Whatever would change Moses' scores in a way that we do not follow is refused by name."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from unmt.data.text import read_raw_lines
from unmt.errors import UserError
from unmt.smt.model import MAX_DISTORTION_LIMIT
from unmt.smt.phrase_table import REORDERING_FEATURES

# Our group of weights -> Moses' feature, in their usual order in an n-best list.
FEATURES = {
    "reordering": "LexicalReordering",
    "distortion": "Distortion",
    "lm": "KENLM",
    "unknown": "UnknownWordPenalty",
    "word_penalty": "WordPenalty",
    "phrase_penalty": "PhrasePenalty",
    "table": "PhraseDictionaryMemory",
}
USUAL_NAMES = {group: f"{kind}0" for group, kind in FEATURES.items()} | {
    "lm": "LM0",
    "table": "TranslationModel0",
}

# What is accepted, as patterns for the whole value.
_ANY, _COUNT, _POSITIVE = ".+", "[0-9]{1,9}", "[1-9][0-9]{0,8}"
_TABLE_OPTIONS = {"path": _ANY, "input-factor": "0", "output-factor": "0"}
_OPTIONS = {
    "table": _TABLE_OPTIONS | {"num-features": _POSITIVE, "table-limit": _COUNT},
    "reordering": _TABLE_OPTIONS
    | {"num-features": str(REORDERING_FEATURES), "type": "((wbe|phrase)-)?msd-bidirectional-fe(-allff)?"},
    "lm": {"path": _ANY, "factor": "0", "order": _COUNT, "lazyken": _ANY, "load": _ANY},
}
_REQUIRED = {"table": ["path", "num-features"], "reordering": ["path", "type"], "lm": ["path"]}
_SECTIONS = {
    "distortion-limit": f"-?{_COUNT}",
    "max-phrase-length": _POSITIVE,
    "stack": _POSITIVE,
    "input-factors": "0",
    "output-factors": "0",
    "inputtype": "0",
    "mapping": r"(0\s+)?T\s+0",
    # The rest concern only how Moses runs.
    "search-algorithm": "0|1",
    "cube-pruning-pop-limit": _ANY,
    "threads": _ANY,
    "verbose": _ANY,
    "v": _ANY,
}


@dataclass(frozen=True)
class Feature:
    name: str
    options: dict[str, str] = field(default_factory=dict)
    weights: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Ini:
    features: dict[str, Feature]  # by our group of weights
    distortion_limit: int
    max_phrase_length: int = 20
    stack: int | None = None

    def lines(self) -> Iterator[str]:
        yield "[input-factors]\n0\n\n[mapping]\n0 T 0\n"
        yield f"[distortion-limit]\n{self.distortion_limit}\n"
        yield f"[max-phrase-length]\n{self.max_phrase_length}\n"
        if self.stack:
            yield f"[stack]\n{self.stack}\n"
        yield "[feature]"
        for group, feature in self.features.items():
            options = {"name": feature.name} | feature.options
            yield " ".join([FEATURES[group], *(f"{key}={value}" for key, value in options.items())])
        yield "\n[weight]"
        for feature in self.features.values():
            yield " ".join([f"{feature.name}=", *map(str, feature.weights)])


def read_ini(path: Path) -> Ini:
    features: dict[str, Feature] = {}
    weights: dict[str, tuple[str, list[float]]] = {}
    settings: dict[str, str] = {}
    for where, section, line in _section_lines(path):
        if section == "feature":
            group, feature = _read_feature(where, line)
            if features.setdefault(group, feature) is not feature:
                raise UserError(f"{where}: a second {FEATURES[group]} is not supported")
        elif section == "weight":
            name, values = _read_weights(where, line)
            if weights.setdefault(name, (where, values))[0] != where:
                raise UserError(f"{where}: the weights of {name} are given twice")
        elif re.fullmatch(_SECTIONS[section], line) and section not in settings:
            settings[section] = line
        else:
            raise UserError(f"{where}: [{section}] {line} is not supported")

    for group in ("table", "lm"):
        if group not in features:
            raise UserError(f"{path}: there is no {FEATURES[group]} under [feature]")
    for group, feature in features.items():
        size = REORDERING_FEATURES if group == "reordering" else int(feature.options.get("num-features", 1))
        where, values = weights.pop(feature.name, (str(path), [1.0] if group == "unknown" else []))
        if len(values) != size:
            raise UserError(f"{where}: {feature.name} has {len(values)} weights and needs {size}")
        feature.weights.extend(values)
    for name, (where, _) in weights.items():
        raise UserError(f"{where}: {name} has weights but is not under [feature]")
    limit = int(settings.get("distortion-limit", -1))
    if limit > MAX_DISTORTION_LIMIT:
        raise UserError(f"{path}: a [distortion-limit] above {MAX_DISTORTION_LIMIT} is not supported")
    return Ini(
        features,
        MAX_DISTORTION_LIMIT if limit < 0 else limit,
        int(settings.get("max-phrase-length", Ini.max_phrase_length)),
        int(settings["stack"]) if "stack" in settings else None,
    )


def _section_lines(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each line that says something, after its place in the file and the name of its section."""
    section = None
    for number, raw in enumerate(read_raw_lines(path), 1):
        where, line = f"{path}, line {number}", raw.partition("#")[0].strip()
        if heading := re.fullmatch(r"\[(.*)\]", line):
            section = heading[1]
            if section not in ("feature", "weight", *_SECTIONS):
                raise UserError(f"{where}: the section [{section}] is not supported")
        elif line:
            if section is None:
                raise UserError(f"{where}: expected a section such as [feature], as in a moses.ini")
            yield where, section, line


def _read_feature(where: str, line: str) -> tuple[str, Feature]:
    kind, *words = line.split()
    group = next((group for group, known in FEATURES.items() if known == kind), None)
    if group is None:
        raise UserError(
            f"{where}: the feature {kind} is not supported; these are: {', '.join(FEATURES.values())}"
        )
    accepted = {"name": _ANY, "tuneable": _ANY} | _OPTIONS.get(group, {})
    options = {}
    for word in words:
        key, _, options[key] = word.partition("=")
        if key not in accepted or not re.fullmatch(accepted[key], options[key]):
            raise UserError(f"{where}: {kind} with {word} is not supported")
    for key in _REQUIRED.get(group, []):
        if key not in options:
            raise UserError(f"{where}: {kind} needs {key}=")
    return group, Feature(options.pop("name", f"{kind}0"), options)


def _read_weights(where: str, line: str) -> tuple[str, list[float]]:
    name, *words = line.split()
    try:
        values = list(map(float, words))
    except ValueError:
        values = [math.nan]
    if not name.endswith("=") or not all(map(math.isfinite, values)):
        raise UserError(f"{where}: expected a feature's name and its weights, such as LM0= 0.5")
    return name[:-1], values
