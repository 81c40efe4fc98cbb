"""Curves from the journals, and their geometry as line charts. Places are percentages, with y from the top."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unmt.evaluation.report.glossary import MEASURES, Measure, measure
from unmt.journal import Entry

MOST_POINTS = 150  # of a curve; a longer one is averaged in as many runs

Curve = Sequence[Sequence[float]]  # (step, value)
Curves = Mapping[str, Curve]  # by `measure/series`, as in a journal


class Line(NamedTuple):
    label: str
    points: list[tuple[float, float]]
    last: float


class Chart(NamedTuple):
    measure: Measure
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def curves_of(entries: Iterable[Entry]) -> Curves:
    curves: dict[str, list[tuple[float, float]]] = {}
    for entry in entries:
        for name, value in entry["metrics"].items():
            if math.isfinite(value):
                curves.setdefault(name, []).append((entry["step"], value))
    return {
        name: [run.mean(axis=0).tolist() for run in np.array_split(curve, min(len(curve), MOST_POINTS))]
        for name, curve in curves.items()
    }


def by_measure[Value](values: Mapping[str, Value]) -> dict[str, dict[str, Value]]:
    """`measure/series` as two levels, with the measures in the glossary's order and the series sorted."""
    grouped: dict[str, dict[str, Value]] = {name: {} for name in MEASURES}
    for key, value in sorted(values.items()):
        name, _, series = key.partition("/")
        grouped.setdefault(name, {})[series] = value
    return {name: series for name, series in grouped.items() if series}


def charts(curves: Curves) -> list[Chart]:
    """One for each measure."""
    return [chart(measure(name), series) for name, series in by_measure(curves).items()]


def chart(shown: Measure, series: Curves, y_span: tuple[float, float] | None = None) -> Chart:
    steps, values = np.concatenate([np.asarray(curve) for curve in series.values()]).T
    x_range = 0.0, max(steps.max(), 1.0)
    x_ticks = [tick for tick in _ticks(*x_range, least=1) if tick <= x_range[1]]
    y_ticks = _ticks(*y_span or (values.min(), values.max()))
    y_range = y_ticks[-1], y_ticks[0]
    lines = [
        Line(label, [(_place(x, *x_range), _place(y, *y_range)) for x, y in curve], curve[-1][1])
        for label, curve in series.items()
    ]
    percent = shown.form.endswith("%}")
    return Chart(
        shown,
        lines,
        [(_place(tick, *x_range), _short(tick)) for tick in x_ticks],
        [(_place(tick, *y_range), f"{100 * tick:g}%" if percent else _short(tick)) for tick in y_ticks],
    )


def _ticks(low: float, high: float, least: float = 0) -> list[float]:
    """A few round numbers that span the range. A flat curve gets a range a little wider than itself."""
    span = max(high - low, abs(high) / 50) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = max(least, next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= span / 5))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [number * step for number in range(first, last + 1)]


def _place(value: float, start: float, end: float) -> float:
    return round(float(100 * (value - start) / (end - start)), 2)


def _short(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if abs(value) >= 1e4 else f"{value:g}"
