"""`unmt train`: check the input, wire the recipe, build its stages, and write the results."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from unmt.cli import config as configuration
from unmt.cli.config import Config, instantiate
from unmt.cli.loggers import RunLog
from unmt.cli.results import check_replaceable, print_sample, publish, score_test_set, write_json
from unmt.data.corpora import Corpora
from unmt.errors import UserError
from unmt.evaluation.round_trip import review
from unmt.hardware import Hardware, launched_rank
from unmt.models.architecture import Architecture
from unmt.options import Natural, choose
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, describe, graph
from unmt.recipes import neural, phrase_based, sources
from unmt.recipes.base import CorpusSize, Job, Plan
from unmt.stages.text import Monolingual
from unmt.translators.folder import kind_of, load

log = logging.getLogger(__name__)

SYSTEMS = (neural.Xlm, neural.Unmt, neural.XlmUnmt, *phrase_based.OPTIONS)


@dataclass(frozen=True)
class _TopLevel:
    seed: Natural
    cache_dir: Path
    output_dir: Any = None


def main(arguments: Sequence[str]) -> None:
    configuration.run("train", train, arguments, (*SYSTEMS, *sources.SOURCES, Architecture, Hardware))


def train(config: Config, output: Path) -> float | None:
    """One job. Returns its label-free selection score, for sweepers."""
    recipe, source, hardware, mapping = (
        instantiate(config, g) for g in ("system", "data", "trainer", "mapping")
    )
    groups = ("system", "data", "trainer", "mapping", "model", "logger")
    top = choose(_TopLevel, "", {key: value for key, value in config.items() if key not in groups})
    check_replaceable(output / "model")
    cache = Cache(top.cache_dir.expanduser())

    corpora = source.locate(cache)
    for setting, language in (("data.mono_src", source.src), ("data.mono_tgt", source.tgt)):
        if language not in corpora.monolingual:
            raise UserError(f"{setting} must name a file of monolingual {language} text")
    texts, size = _prepare(corpora, cache)
    model_options = {key: value for key, value in config["model"].items() if key != "_target_"}
    job = Job(corpora, texts, size, hardware, model_options, mapping, top.seed)
    plan = recipe.plan(job)
    if launched_rank():
        cache.build(plan.model)
        return None

    stages = list(graph(plan.model))
    for stage in stages:
        if stage.summary:
            log.info(f"{stage.name}: {stage.summary}")
    settings = {"config": config, "stages": {stage.name: describe(stage, _name) for stage in stages}}
    with closing(RunLog(config["logger"], output)) as run_log:
        run_log.logger.log_hyperparams(config)
        write_json(output / "settings.json", settings)
        cache.watch = run_log.watch
        publish(cache.build(plan.model).output, output / "model")
        metrics = _report(job, plan, cache, output)
        test = {
            f"{name}/{d}": s[name] for d, s in metrics.get("test", {}).items() for name in ("bleu", "chrf")
        }
        run_log.write("test", {"step": 0, "metrics": test, "samples": []})
    write_json(output / "metrics.json", metrics)
    print(f"The model is in {output / 'model'}")
    return metrics["selection_score"]


def _name(source: Stage | Path) -> str:
    return source.name if isinstance(source, Stage) else str(source)


def _prepare(corpora: Corpora, cache: Cache) -> tuple[dict[str, Monolingual], CorpusSize]:
    """Read the monolingual text: the last of the input checks, and what the default sizes follow."""
    texts, facts = {}, []
    for language, path in corpora.monolingual.items():
        excluded = tuple(files[language] for files in (corpora.valid, corpora.test) if files)
        texts[language] = Monolingual(language, path, excluded)
        facts.append(found := cache.build(texts[language]).facts)
        dropped = "".join(f"; dropped {count:,} {reason}" for reason, count in found["dropped"].items())
        log.info(
            f"{language}: {found['sentences']:,} sentences, {found['words']:,} words, {found['held_out']} more held out{dropped}"
        )
    return texts, CorpusSize(*(sum(found[field.name] for found in facts) for field in fields(CorpusSize)))


def _report(job: Job, plan: Plan, cache: Cache, output: Path) -> dict[str, Any]:
    if plan.lexicon:
        for path in cache.build(plan.lexicon).output.glob("*.tsv"):
            shutil.copyfile(path, output / path.name)
    metrics: dict[str, Any] = {"supervision": plan.supervision}
    warnings = [warning for built in cache.history.values() for warning in built.facts.get("warnings", [])]
    if kind_of(output / "model") == "language_model":
        facts = cache.build(plan.model).facts
        metrics |= {"selection_score": facts["score"], "held_out": facts["held_out"]}
    else:
        translator = load(output / "model")
        folders = {language: cache.build(text).output for language, text in job.texts.items()}
        held_out = {language: Monolingual.held_out(folder) for language, folder in folders.items()}
        orthographies = {language: Monolingual.orthography(folder) for language, folder in folders.items()}
        result = review(translator.translate, held_out, orthographies, references={})
        log.info(f"held-out text: {result.summary}")
        warnings += result.faults
        metrics |= {"selection_score": result.score or 0.0, "held_out": result.metrics}
        if job.corpora.test:
            metrics["test"] = score_test_set(translator, job.corpora.test, output)
        else:
            for sample in result.samples:
                print_sample(sample)
    stages = {
        name: {"seconds": round(b.seconds, 1), "reused": b.reused, **b.facts}
        for name, b in cache.history.items()
    }
    return metrics | {"warnings": warnings, "stages": stages}
