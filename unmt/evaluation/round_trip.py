"""Judge a two-way translator without references: translate held-out text there and back.

Lample et al. (2018a) select on round-trip BLEU, which a copier maximises. We use chrF, which is steadier on a
few hundred sentences, discount it by the copy rate, and give no score at all to a model that has a fault.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from unmt.data.orthography import Orthography
from unmt.evaluation.diagnostics import diagnose
from unmt.evaluation.scores import chrf, score

SAMPLES = 3  # per direction

Translate = Callable[[Sequence[str], str, str], list[str]]


@dataclass
class Review:
    score: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    samples: list[dict[str, str]] = field(default_factory=list)
    translations: dict[str, list[str]] = field(default_factory=dict)  # by source language

    @property
    def summary(self) -> str:
        shown = {
            "round_trip_chrf": "round trip {:.1f}",
            "copy_rate": "copy rate {:.0%}",
            "bleu": "BLEU {:.1f}",
        }
        directions: dict[str, list[str]] = {}
        for key, value in self.metrics.items():
            name, _, direction = key.partition("/")
            if name in shown:
                directions.setdefault(direction, []).append(shown[name].format(value))
        text = "; ".join(f"{direction} {', '.join(parts)}" for direction, parts in directions.items())
        return f"{text}; not selectable ({self.faults[0]})" if self.faults else text


def review(
    translate: Translate,
    directions: Sequence[tuple[str, str]],
    held_out: Mapping[str, Sequence[str]],
    orthographies: Mapping[str, Orthography],
    references: Mapping[str, Sequence[str]],
) -> Review:
    """`references`, if any, add BLEU and chrF to the metrics and have no part in the score.

    A model of one direction has no round trip, and scores 0 unless it has a fault.
    """
    result, scores = Review(), []
    for src, tgt in directions:
        direction, sources = f"{src}-{tgt}", held_out[src]
        there = result.translations[src] = translate(sources, src, tgt)
        diagnostics = diagnose(sources, there, orthographies[tgt].forms)
        metrics, shown = asdict(diagnostics), {"source": sources, "translation": there}
        if (tgt, src) in directions:
            shown["round_trip"] = translate(there, tgt, src)
            metrics = {"round_trip_chrf": chrf(shown["round_trip"], sources), **metrics}
        scores.append(metrics.get("round_trip_chrf", 0.0) * (1 - diagnostics.copy_rate))
        if diagnostics.fault:
            result.faults.append(f"{direction}: {diagnostics.fault}")
        if references:
            measured = score(translate(references[src], src, tgt), references[tgt], tgt)
            metrics |= {"bleu": measured["bleu"], "chrf": measured["chrf"]}
        result.metrics |= {f"{name}/{direction}": value for name, value in metrics.items()}
        result.samples += [
            {"direction": direction, **{name: lines[i] for name, lines in shown.items()}}
            for i in range(min(SAMPLES, len(sources)))
        ]
    if not result.faults:
        result.score = result.metrics["selection_score"] = sum(scores) / len(scores)
    return result
