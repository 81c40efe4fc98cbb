"""What `metrics.json` says of a finished training run."""

import logging
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.cli.results import print_sample, score_test_set
from unmt.embeddings.lexicon import precision
from unmt.evaluation.accuracy import accuracy
from unmt.evaluation.round_trip import review
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, inputs
from unmt.recipes.base import Job, Plan
from unmt.stages.lexicon import Lexicons
from unmt.stages.text import Monolingual, Words
from unmt.translators.folder import INDEX, load, read_index, supervision_label, supervision_of

log = logging.getLogger(__name__)

DICTIONARY_WORDS = 2000  # the most frequent source words, on which a lexicon is scored


def supervision_in(stages: Sequence[Stage]) -> list[str]:
    """All that these stages learn from besides monolingual text, be it through an earlier run's model."""
    earlier = {
        path for s in stages for path in inputs(s) if isinstance(path, Path) and (path / INDEX).is_file()
    }
    return sorted(
        {stage.supervision for stage in stages if stage.supervision}.union(*map(supervision_of, earlier))
    )


def measure(
    job: Job, plan: Plan, cache: Cache, dictionary: Mapping[str, set[str]] | None, output: Path
) -> dict[str, Any]:
    history = cache.history
    metrics: dict[str, Any] = {
        "supervision": supervision_label(output / "model"),
        "warnings": [warning for built in history.values() for warning in built.facts.get("warnings", [])],
    }
    kind = read_index(output / "model")["kind"]
    if kind in ("language_model", "classifier"):
        facts = cache.build(plan.model).facts
        metrics |= {"selection_score": facts["score"], "held_out": facts["held_out"]}
    else:
        _measure_translator(job, cache, output, metrics)
    if kind == "classifier":
        _measure_classifier(job, output, metrics)
    if plan.lexicons and dictionary:
        metrics["lexicon"] = {"-".join(job.direction): _score_lexicon(job, plan.lexicons, cache, dictionary)}
    metrics["stages"] = {
        name: {"seconds": round(built.seconds, 1), "reused": built.reused, **built.facts}
        for name, built in history.items()
    }
    return metrics


def _measure_translator(job: Job, cache: Cache, output: Path, metrics: dict[str, Any]) -> None:
    translator = load(output / "model")
    folders = {language: cache.build(text).output for language, text in job.texts.items()}
    held_out = {language: Monolingual.held_out(folder) for language, folder in folders.items()}
    orthographies = {language: Monolingual.orthography(folder) for language, folder in folders.items()}
    result = review(
        translator.translate,
        list(permutations(sorted(job.direction), 2)),
        held_out,
        orthographies,
        references={},
    )
    log.info(f"held-out text: {result.summary}")
    metrics["warnings"] += result.faults
    metrics |= {"selection_score": result.score or 0.0, "held_out": result.metrics}
    if job.corpora.test:
        metrics["test"] = score_test_set(translator, job.corpora.test, output)
    else:
        for sample in result.samples:
            print_sample(sample)


def _measure_classifier(job: Job, output: Path, metrics: dict[str, Any]) -> None:
    # Here, so that a phrase-based run never loads torch.
    from unmt.recipes.labelled import LabelledCorpora
    from unmt.stages.examples import Examples
    from unmt.translators.classifier import Classifier

    assert isinstance(job.corpora, LabelledCorpora)
    classifier, test = Classifier.load(output / "model"), Examples.read(job.corpora.built.output, "test")
    languages = sorted({example.language for example in test})
    if unknown := [language for language in languages if not classifier.knows(language)]:
        metrics["warnings"].append(
            f"not scored, as the model was not pretrained on them: {', '.join(unknown)}"
        )
        log.warning(metrics["warnings"][-1])
    metrics["test"] = {}
    for language in filter(classifier.knows, languages):
        examples = [example for example in test if example.language == language]
        found = classifier.classify([example.texts for example in examples], language)
        result = accuracy(found, [example.label for example in examples], classifier.labels[0])
        metrics["test"][language] = result
        print(
            f"{language}: accuracy {result['accuracy']:.1f} on {len(examples):,} examples "
            f"(majority baseline {result['majority']:.1f})"
        )


def _score_lexicon(
    job: Job, lexicons: Stage, cache: Cache, dictionary: Mapping[str, set[str]]
) -> dict[str, float]:
    src, tgt = job.direction
    words = Words.read(cache.build(Words(job.texts[src])).output).words[:DICTIONARY_WORDS]
    scores = precision(Lexicons.read(cache.build(lexicons).output, src), dictionary, words)
    if not scores["words"]:
        log.warning(
            f"data.dictionary has none of the frequent {src} words; its lines must be {src}, then {tgt}"
        )
    print(f"lexicon {src}-{tgt}: P@1 {scores['p@1']:.1f}, P@5 {scores['p@5']:.1f} on {scores['words']} words")
    return scores
