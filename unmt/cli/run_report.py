"""Gathers what a training run's report shows from its stages, be they new or reused."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from unmt.cli.metrics import Samples, held_out_text
from unmt.cli.report import in_sweep, row_of, write_report
from unmt.cli.results import DETAILS, write_json
from unmt.corpora.files import read_aligned
from unmt.data.words import lower
from unmt.evaluation.report.charts import Curves, by_measure, curves_of
from unmt.evaluation.report.word_map import word_map
from unmt.evaluation.report.word_space import from_contexts, from_network
from unmt.evaluation.round_trip import review
from unmt.evaluation.scores import chrf, signatures
from unmt.journal import Entry
from unmt.pipeline import entry
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import graph
from unmt.recipes.base import Job, Plan
from unmt.stages.lexicon import Lexicons
from unmt.stages.phrase_based import BackTranslationRound, InducedModels
from unmt.stages.text import Monolingual, Words
from unmt.translators.folder import WEIGHTS, load, read_index
from unmt.translators.pivot import LEGS

ROUND_LINES = 60  # that each round of back-translation translates in each direction, for its curve


def report_run(
    job: Job, plan: Plan, cache: Cache, metrics: dict[str, Any], samples: Samples, output: Path
) -> None:
    journals = {
        name: entry.Entry(built.output.parent).journal.read() for name, built in cache.history.items()
    }
    curves: dict[str, dict[str, Curves]] = {
        "round": {"usmt": rounds} if (rounds := curves_of(_rounds(job, plan, cache))) else {},
        "update": {name: curves_of(entries) for name, entries in journals.items() if entries},
    }
    details = {"curves": curves, "word_maps": list(_word_maps(job, plan, cache))}
    if in_sweep():
        write_json(output / DETAILS, details | {"samples": samples})
    choices = HydraConfig.get().runtime.choices
    write_report(
        output,
        "run",
        system=choices["system"],
        data=choices["data"],
        languages=list(filter(None, job.direction)),
        metrics=metrics,
        held_out=by_measure(metrics["held_out"]),
        signatures=signatures(metrics.get("test", {}).values()),
        samples={name: list(map(row_of, rows)) for name, rows in samples.items()},
        **details,
    )


def _rounds(job: Job, plan: Plan, cache: Cache) -> Iterator[Entry]:
    """Phrase-based training judges no round itself. With no validation set, a round trip stands in."""
    stages = [s for s in graph(plan.model) if isinstance(s, InducedModels | BackTranslationRound)]
    if len(stages) < 2:
        return
    directions = list(permutations(job.texts, 2))
    if job.corpora.valid:
        text = {code: lines[:ROUND_LINES] for code, lines in read_aligned(job.corpora.valid).items()}
    else:
        held_out, orthographies = held_out_text(job, cache)
        text = {code: lines[: ROUND_LINES // 2] for code, lines in held_out.items()}
    for number, stage in enumerate(stages):
        translate = load(cache.build(stage).output).translate
        if job.corpora.valid:
            metrics = {f"chrf/{a}-{b}": chrf(translate(text[a], a, b), text[b]) for a, b in directions}
        else:
            metrics = review(translate, directions, text, orthographies, references={}).metrics
        yield {"step": number, "metrics": metrics}


def _word_maps(job: Job, plan: Plan, cache: Cache) -> Iterator[dict[str, Any]]:
    """Of the lexicon if there is one, or else of each network, or else of the phrase table."""
    if len(job.texts) < 2:  # a classifier may have read no monolingual text
        return
    model = cache.build(plan.model).output
    if not plan.lexicons and read_index(model)["kind"] != "phrase_based":
        networks: Mapping[Path, Sequence[str]] = {model: job.direction}
        if not (model / WEIGHTS).exists():
            networks = {model / name: list(leg) for name, leg in zip(LEGS, job.corpora.legs, strict=True)}
        for folder, codes in networks.items():
            spellings = {code: Monolingual.orthography(cache.build(job.texts[code]).output) for code in codes}
            if space := from_network(folder, spellings):
                yield word_map(space, "network")
        return

    corpora = {code: Words.read(cache.build(job.words[code]).output) for code in job.direction}
    if plan.lexicons:
        lexicons = {code: Lexicons.read(cache.build(plan.lexicons).output, code) for code in corpora}

        def candidates(word: str, language: str) -> list[tuple[str, float]]:
            return lexicons[language].word_translations(word)

        def best(words: list[str], language: str) -> list[str]:
            return [found[0][0] if (found := candidates(word, language)) else "" for word in words]

        if space := from_contexts(corpora, best):
            yield word_map(space, "lexicon", candidates)
    else:
        translator, other = load(model), dict(zip(corpora, reversed(corpora), strict=True))
        if space := from_contexts(
            corpora, lambda words, code: list(map(lower, translator.translate(words, code, other[code])))
        ):
            yield word_map(space, "contexts")
