"""The probe's pictures: accuracy by layer, and each layer's sentences on their first two principal components."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.linalg import eigh

from unmt.embeddings.retrieval import Matrix, unit_rows
from unmt.evaluation.matching import MEASURES, centred

POINTS = 3000  # in one view, over all languages
COLUMNS = 5
DPI = 130
NAMED_DIRECTIONS = 20  # more would not fit a legend, and are drawn in grey


def draw_accuracy(accuracies: Mapping[str, Mapping[str, Sequence[float]]], title: str, path: Path) -> None:
    figure = Figure((13, 4.5), layout="constrained")
    panels = figure.subplots(1, len(MEASURES), sharey=True)
    for panel, (measure, name) in zip(panels, MEASURES.items(), strict=True):
        curves = accuracies[measure]
        named = len(curves) <= NAMED_DIRECTIONS
        colours = _colours(len(curves)) if named else ["0.75"] * len(curves)
        for (direction, curve), colour in zip(curves.items(), colours, strict=True):
            panel.plot(curve, ".-", color=colour, linewidth=1, label=direction if named else None)
        mean = np.mean(list(curves.values()), axis=0)
        panel.plot(mean, color="black", linewidth=2, label="mean")
        panel.set_title(f"{name}: {mean.max():.1f}% at layer {mean.argmax()}")
        panel.set(xlabel="layer (0 is the embeddings)", ylim=(0, 101))
        panel.xaxis.set_major_locator(MaxNLocator(13, integer=True))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("nearest sentence is the translation (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    _save(figure, title, path)


def draw_pca(vectors: Mapping[str, Matrix], centre: bool, title: str, path: Path) -> None:
    """`vectors` are [layers, sentences, D] for each language."""
    rng = np.random.default_rng(0)
    shown = [rng.permutation(v.shape[1])[: max(1, POINTS // len(vectors))] for v in vectors.values()]
    palette = _colours(len(vectors))
    colours = np.repeat(palette, [len(rows) for rows in shown], axis=0)
    order = rng.permutation(len(colours))  # so that no language covers the others
    layers = len(next(iter(vectors.values())))
    height, width = -(-layers // COLUMNS), min(layers, COLUMNS)
    figure = Figure((2.8 * width + 1, 2.8 * height + 0.5), layout="constrained")
    transform = centred if centre else unit_rows
    for layer in range(layers):
        points = [transform(v[layer])[rows] for v, rows in zip(vectors.values(), shown, strict=True)]
        plane, share = principal_plane(np.concatenate(points))
        panel = figure.add_subplot(height, width, layer + 1, xticks=[], yticks=[])
        panel.scatter(plane[order, 0], plane[order, 1], s=5, c=colours[order], alpha=0.7, linewidths=0)
        panel.set_title(f"layer {layer} ({share:.0%} of variance)", fontsize=10)
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in palette]
    figure.legend(dots, list(vectors), loc="outside right center", frameon=False)
    _save(figure, f"{title}, each language centred" if centre else title, path)


def principal_plane(points: Matrix) -> tuple[Matrix, float]:
    """The points on their first two principal components, and the share of their variance that these hold."""
    points = points - points.mean(axis=0)
    scatter = points.T @ points
    variances, axes = eigh(scatter, subset_by_index=(len(scatter) - 2, len(scatter) - 1))
    return points @ axes[:, ::-1], float(variances.sum() / max(scatter.trace(), 1e-12))


def _colours(count: int) -> list[tuple[float, float, float, float]]:
    if count > 20:
        return [colormaps["turbo"](i / (count - 1)) for i in range(count)]
    return [colormaps["tab10" if count <= 10 else "tab20"](i) for i in range(count)]


def _save(figure: Figure, title: str, path: Path) -> None:
    figure.suptitle(title, parse_math=False)  # a folder's name may hold dollar signs
    figure.savefig(path, dpi=DPI)
