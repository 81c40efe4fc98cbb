"""The probe: sentence matching at every layer of an encoder, and the files that show what the vectors are like."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import torch
from numpy.typing import NDArray

from unmt.data.text import write_lines
from unmt.data.words import WordCorpus, is_word
from unmt.embeddings.retrieval import Matrix, Neighbours
from unmt.encoders.base import Encoder, Vectors
from unmt.evaluation import probe_plots, projector
from unmt.evaluation.matching import MEASURES, centred_neighbours, is_translation, neighbours_by_measure

Accuracies = dict[str, dict[str, list[float]]]  # measure -> direction -> percent at each layer


@dataclass(frozen=True)
class AlignedText:
    """The lines that have text in every language. A sentence that recurs is one candidate, not several."""

    numbers: list[int]  # of the lines in their files, from 1
    sentences: dict[str, list[str]]  # distinct
    rows: dict[str, NDArray[np.int64]]  # each line's place among them

    @classmethod
    def of(cls, lines: Mapping[str, Sequence[str]]) -> "AlignedText":
        numbers = [number for number, row in enumerate(zip(*lines.values(), strict=True), 1) if all(row)]
        sentences, rows = {}, {}
        for language, text in lines.items():
            places: dict[str, int] = {}
            rows[language] = np.array(
                [places.setdefault(text[n - 1], len(places)) for n in numbers], np.int64
            )
            sentences[language] = list(places)
        return cls(numbers, sentences, rows)

    def first_lines(self, language: str) -> list[int]:
        return [self.numbers[line] for line in np.unique(self.rows[language], return_index=True)[1]]


@dataclass(frozen=True)
class Result:
    accuracies: Accuracies
    layer: int  # of the neighbours and the exported vectors

    def table(self) -> str:
        """Each measure's mean at every layer, then every direction at the measure's best layer."""
        means = {measure: _mean(self.accuracies[measure]) for measure in MEASURES}
        lines = [_row("layer", list(MEASURES.values()))]
        lines += [
            _row(str(n), [f"{a:.1f}" for a in row]) for n, row in enumerate(zip(*means.values(), strict=True))
        ]
        lines += ["", _row("best layer", [str(mean.argmax()) for mean in means.values()])]
        for direction in self.accuracies["accuracy"]:
            best = [self.accuracies[measure][direction][mean.argmax()] for measure, mean in means.items()]
            lines.append(_row(direction, [f"{accuracy:.1f}" for accuracy in best]))
        return "\n".join(lines)


def probe(
    encoder: Encoder, text: AlignedText, output: Path, title: str, layer: int | None, words: int, k: int
) -> Result:
    """Without a `layer`, the best by centred CSLS gives each sentence's and word's `k` neighbours and vector."""
    vocabulary = {language: _frequent_words(lines, words) for language, lines in text.sentences.items()}
    vectors = {
        language: _embed(encoder, text, language, vocabulary[language], output) for language in text.rows
    }
    sentence_vectors = {language: found.sentences for language, found in vectors.items()}
    accuracies = match_layers(text, sentence_vectors, encoder.device)
    if layer is None:
        layer = int(_mean(accuracies["accuracy_centred_csls"]).argmax())

    probe_plots.draw_accuracy(accuracies, title, output / "accuracy.png")
    probe_plots.draw_pca(sentence_vectors, False, title, output / "pca.png")
    probe_plots.draw_pca(sentence_vectors, True, title, output / "pca_centred.png")

    sentence_points, word_points = {}, {}
    for language, found in vectors.items():
        sentence_points[language] = projector.Points(
            found.sentences[layer], text.sentences[language], text.first_lines(language)
        )
        if (seen := np.flatnonzero(found.occurrences)).size:
            word_points[language] = projector.Points(
                found.words[layer, seen],
                [vocabulary[language][i] for i in seen],
                found.occurrences[seen].tolist(),
            )
    tables = {("sentences", "line"): sentence_points, ("words", "occurrences"): word_points}
    projector.export(tables, output / "projector")
    folder = output / "neighbours"
    folder.mkdir(exist_ok=True)
    for src, tgt, nearest in _neighbours(sentence_points, k, encoder.device):
        write_lines(folder / f"sentences.{src}-{tgt}.txt", _sentence_listing(text, src, tgt, nearest))
    for src, tgt, nearest in _neighbours(word_points, k, encoder.device):
        listing = _word_listing(word_points[src].labels, word_points[tgt].labels, nearest)
        write_lines(folder / f"words.{src}-{tgt}.txt", listing)
    return Result(accuracies, layer)


def match_layers(text: AlignedText, vectors: Mapping[str, Matrix], device: torch.device) -> Accuracies:
    """`vectors` are [layers, distinct sentences, D] for each language."""
    accuracies: Accuracies = {
        measure: {f"{src}-{tgt}": [] for src, tgt in permutations(vectors, 2)} for measure in MEASURES
    }
    for a, b in combinations(vectors, 2):
        for x, y in zip(vectors[a], vectors[b], strict=True):
            for measure, both_ways in neighbours_by_measure(x, y, device):
                for (src, tgt), found in zip(((a, b), (b, a)), both_ways, strict=True):
                    right = is_translation(text.rows[src], text.rows[tgt], found)[:, 0]
                    accuracies[measure][f"{src}-{tgt}"].append(round(100 * float(right.mean()), 2))
    return accuracies


def _frequent_words(sentences: Sequence[str], count: int) -> list[str]:
    return list(filter(is_word, WordCorpus.from_lines(sentences).words))[:count]


def _embed(encoder: Encoder, text: AlignedText, language: str, words: list[str], folder: Path) -> Vectors:
    """All layers of mBERT take 40 kB a sentence, so they wait on disk, in a file that goes when they do."""
    sentences = text.sentences[language]
    with TemporaryFile(dir=folder) as file:
        out = np.memmap(file, np.float32, "w+", shape=(encoder.depth + 1, len(sentences), encoder.width))
    return encoder.embed(sentences, language, words=words, out=np.asarray(out))


def _neighbours(
    points: Mapping[str, projector.Points], k: int, device: torch.device
) -> Iterator[tuple[str, str, Neighbours]]:
    for a, b in combinations(points, 2):
        _, (forward, backward) = centred_neighbours(points[a].vectors, points[b].vectors, k, device)
        yield from ((a, b, forward), (b, a, backward))


def _sentence_listing(text: AlignedText, src: str, tgt: str, found: Neighbours) -> Iterator[str]:
    right = is_translation(text.rows[src], text.rows[tgt], found)
    for number, source, target, marks in zip(
        text.numbers, text.rows[src], text.rows[tgt], right, strict=True
    ):
        yield f"line {number} ({'right' if marks[0] else 'wrong'}): {text.sentences[src][source]}"
        for row, score, mark in zip(found.indices[source], found.scores[source], marks, strict=True):
            yield f"  {'*' if mark else ' '} {score:6.3f}  {text.sentences[tgt][row]}"
        if not marks.any():
            yield f"  *    ...  {text.sentences[tgt][target]}"
        yield ""


def _word_listing(sources: Sequence[str], targets: Sequence[str], found: Neighbours) -> Iterator[str]:
    for word, rows, scores in zip(sources, *found, strict=True):
        yield f"{word}: " + ", ".join(
            f"{targets[row]} ({s:.3f})" for row, s in zip(rows, scores, strict=True)
        )


def _mean(directions: Mapping[str, Sequence[float]]) -> NDArray[np.float64]:
    return np.mean(list(directions.values()), axis=0)


def _row(label: str, cells: Sequence[str]) -> str:
    return f"{label:<12}" + "".join(f"{cell:>15}" for cell in cells)
