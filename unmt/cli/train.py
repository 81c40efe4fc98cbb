"""`unmt train`: check the input, wire the recipe, build its stages, and write the results."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.cli import config as configuration
from unmt.cli.config import Config, instantiate
from unmt.cli.loggers import RunLog, check_logger
from unmt.cli.metrics import measure, supervision_in
from unmt.cli.results import (
    alone_in,
    check_replaceable,
    check_spared,
    publish,
    remove_earlier_results,
    translations_name,
    write_json,
)
from unmt.cli.run_report import report_run
from unmt.corpora.files import Corpora
from unmt.embeddings.lexicon import read_dictionary
from unmt.extras import require
from unmt.options import Natural, choose
from unmt.pipeline.cache import Cache
from unmt.pipeline.ranks import Ranks
from unmt.pipeline.stage import Stage, describe, graph, inputs
from unmt.recipes.base import CorpusSize, Job, Recipe
from unmt.recipes.sources import Text
from unmt.recipes.supervision import Supervision
from unmt.stages.text import Monolingual

log = logging.getLogger(__name__)

GROUPS = ("system", "data", "trainer", "mapping", "supervision")  # each names a dataclass


@dataclass(frozen=True)
class _TopLevel:
    seed: Natural
    cache_dir: Path
    model: dict[str, Any]
    logger: dict[str, Any]
    output_dir: Any = None  # Hydra has already made it the job's folder


def main(arguments: Sequence[str]) -> None:
    configuration.run("train", train, arguments)


def train(config: Config, output: Path) -> float:
    """One job. Returns its selection score, for sweepers; higher is better."""
    recipe, source, hardware, mapping, supervision = (instantiate(config, group) for group in GROUPS)
    top = choose(_TopLevel, "", {key: value for key, value in config.items() if key not in GROUPS})
    check_logger(top.logger)
    check_replaceable(output / "model")
    with Ranks(hardware) as ranks, closing(Cache(top.cache_dir, ranks=ranks)) as cache:
        corpora = supervision.select(recipe.corpora(source, cache), cache, top.seed)
        dictionary = read_dictionary(source.dictionary) if source.dictionary else None
        languages = sorted(set(source.languages).union(*corpora.legs))
        texts, size = _prepare(recipe, supervision, corpora, languages, cache)
        sizes = {key: value for key, value in top.model.items() if key != "_target_"}
        direction = source.src, source.tgt
        job = Job(direction, corpora, texts, size, hardware, sizes, mapping, supervision, top.seed)
        plan = recipe.plan(job)

        stages = list(graph(plan.model))
        job.check_supervision(stages)
        for stage in stages:
            if stage.extra:
                require(stage.extra, f"stage {stage.name}")
            if stage.summary:
                log.info(f"{stage.name}: {stage.summary}")
        warnings = []
        if isinstance(source, Text) and source.parallel and job.parallel not in stages:
            warnings.append(
                "data.parallel is not used; supervision.pairs=all adds it to an unsupervised system"
            )
            log.warning(warnings[-1])
        read = {path for s in stages for path in inputs(s) if isinstance(path, Path)}
        read.update(cache.inputs, filter(None, [source.dictionary]), corpora.test.values())
        tests = [translations_name(*pair) for pair in permutations(corpora.test, 2)]
        check_spared(output, [*tests, *(stage.results for stage in stages if stage.results)], read)
        if plan.lexicons:  # it may yet refuse the input, so it comes before anything is written
            cache.build(plan.lexicons)
        with alone_in(output), RunLog(config, output, cache) as run_log:
            cache.watch = run_log.watch
            _write_model(plan.model, cache, config, output, read, tests)
            metrics, samples = measure(job, plan, cache, dictionary, output)
            metrics["warnings"] += warnings
            run_log.write_scores(metrics.get("test", {}))
            write_json(output / "metrics.json", metrics)
            report_run(job, plan, cache, metrics, samples, output)
    print(f"The model is in {output / 'model'}")
    return metrics["selection_score"]


def _write_model(
    model: Stage, cache: Cache, config: Config, output: Path, read: set[Path], tests: list[str]
) -> None:
    """With the stages' results. The scores are written later, and are gone until then."""
    built, stages = cache.build(model), list(graph(model))
    results = [path for s in stages if s.results for path in sorted(cache.build(s).output.glob(s.results))]
    check_replaceable(output / "model")  # again, as training may have taken days
    remove_earlier_results(output, read)
    publish(built.output, output / "model", supervision_in(stages))
    settings = {
        "config": config,
        "files": [*tests, *(path.name for path in results)],
        "sha256": {str(path): digest for path, digest in cache.inputs.items()},
        "stages": {stage.name: describe(stage, _name) for stage in stages},
    }
    write_json(output / "settings.json", settings)
    for path in results:
        shutil.copyfile(path, output / path.name)


def _name(source: Stage | Path) -> str:
    return source.name if isinstance(source, Stage) else str(source)


def _prepare(
    recipe: Recipe, supervision: Supervision, corpora: Corpora, languages: list[str], cache: Cache
) -> tuple[dict[str, Monolingual], CorpusSize]:
    """Read the monolingual text: the last of the input checks, and what the default sizes follow."""
    texts = {
        language: Monolingual(
            language,
            supervision.text_files(recipe.text_files(corpora, language), corpora, language),
            corpora.references(language),
        )
        for language in languages
    }
    facts = [cache.build(text).facts for text in texts.values()]
    for language, found in zip(texts, facts, strict=True):
        kept = f"{found['sentences']:,} sentences, {found['words']:,} words"
        log.info(f"{language}: {kept}, {found['held_out']} more held out")
    return texts, CorpusSize(*(sum(found[field.name] for found in facts) for field in fields(CorpusSize)))
