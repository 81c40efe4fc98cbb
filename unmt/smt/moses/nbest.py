"""Moses' n-best lists: `sentence ||| text ||| features ||| total ||| spans`, the spans being optional.

A span such as `3-4=2` says that source words 3 and 4 became output word 2. We write a phrase that became
nothing as `3-4=`, where Moses gives the position of the next output word.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from unmt.data.text import read_raw_lines
from unmt.errors import UserError
from unmt.smt.decoder import Translations
from unmt.smt.model import PhraseModel
from unmt.smt.moses.escaping import ENTITIES, split_tokens
from unmt.smt.moses.ini import USUAL_NAMES

_SPAN = re.compile(r"(\d+)(?:-(\d+))?=(?:(\d+)(?:-(\d+))?)?")
_BEFORE_START = str(2**64 - 1)  # where Moses ends an empty phrase at the start of the output


@dataclass(frozen=True)
class NbestEntry:
    sentence: int
    tokens: list[str]
    features: dict[str, list[float]]
    total: float  # as in Moses, it includes the penalty for unknown words, which `features` leaves out
    spans: list[tuple[range, range]]  # source words and output words, in output order

    def __str__(self) -> str:
        """The line. A token is written as it is, but for `|`, which would break the format."""
        fields = [
            str(self.sentence),
            " ".join(self.tokens).replace("|", ENTITIES["|"]),
            " ".join(" ".join([f"{name}=", *map(_number, values)]) for name, values in self.features.items()),
            _number(self.total),
            " ".join(f"{_positions(source)}={_positions(output)}" for source, output in self.spans),
        ]
        return " ||| ".join(fields)

    @classmethod
    def parse(cls, line: str) -> "NbestEntry":
        sentence, text, scores, total, *rest = line.split("|||")
        features: dict[str, list[float]] = {}
        values = None
        for word in scores.split():
            if word.endswith("="):
                values = features[word[:-1]] = []
            elif values is None:
                raise ValueError("a score has no name")
            else:
                values.append(float(word))
        matches = [_SPAN.fullmatch(word) for word in rest[0].split()] if rest else []
        # The fifth field may hold word alignments instead, which are no spans.
        spans = [(_range(m[1], m[2]), _range(m[3], m[4])) for m in matches if m]
        return cls(int(sentence), split_tokens(text), features, float(total), spans)


def nbest_entries(
    translations: Translations, model: PhraseModel, names: Mapping[str, str] = USUAL_NAMES, first: int = 0
) -> Iterator[NbestEntry]:
    """The hypotheses in order, their sentences numbered from `first` and their features called by `names`."""
    sizes = model.named_weights
    shown = {names[g]: model.groups[g] for g in USUAL_NAMES if g in names and g != "unknown" and sizes[g]}
    for sentence in range(len(translations)):
        for hypothesis in translations.hypotheses(sentence):
            spans, written = [], 0
            for start, stop, size in translations.spans(hypothesis).tolist():
                spans.append((range(start, stop), range(written, written + size)))
                written += size
            values = translations.features[hypothesis].tolist()
            features = {name: values[where] for name, where in shown.items()}
            total = translations.scores[hypothesis].item()
            yield NbestEntry(first + sentence, translations.text(hypothesis), features, total, spans)


def read_nbest(path: Path) -> Iterator[NbestEntry]:
    for number, line in enumerate(read_raw_lines(path), 1):
        try:
            yield NbestEntry.parse(line)
        except ValueError:
            expected = "sentence ||| text ||| name= scores ||| total"
            raise UserError(f"{path}, line {number}: expected {expected}") from None


def _number(value: float) -> str:
    return f"{value:.7g}"


def _positions(words: range) -> str:
    return f"{words[0]}-{words[-1]}" if len(words) > 1 else "".join(map(str, words))


def _range(first: str | None, last: str | None) -> range:
    return range(int(first), int(last or first) + 1) if first and last != _BEFORE_START else range(0)
