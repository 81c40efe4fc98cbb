"""What `metrics.json` says of a finished training run."""

import logging
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from unmt.cli.results import PRINTED, print_sample, translate_test_set
from unmt.corpora.files import read_aligned
from unmt.data.orthography import Orthography
from unmt.embeddings.lexicon import precision
from unmt.evaluation.accuracy import accuracy
from unmt.evaluation.round_trip import review
from unmt.evaluation.scores import Scores, score
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, inputs
from unmt.recipes.base import Job, Plan
from unmt.recipes.labelled import LabelledCorpora
from unmt.stages.examples import Examples
from unmt.stages.lexicon import Lexicons
from unmt.stages.text import Monolingual, Words
from unmt.translators.base import Translator
from unmt.translators.classifier import Classifier
from unmt.translators.folder import INDEX, load, read_index, supervision_label, supervision_of

log = logging.getLogger(__name__)

DICTIONARY_WORDS = 2000  # the most frequent source words, on which a lexicon is scored
SAMPLES = 10  # of a test set, per direction or language

Samples = dict[str, list[dict[str, str]]]  # by direction or language: texts under their labels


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
) -> tuple[dict[str, Any], Samples]:
    history = cache.history
    samples: Samples = {}
    metrics: dict[str, Any] = {
        "supervision": supervision_label(output / "model"),
        "warnings": [warning for built in history.values() for warning in built.facts.get("warnings", [])],
    }
    kind = read_index(output / "model")["kind"]
    if kind in ("language_model", "classifier"):
        facts = cache.build(plan.model).facts
        metrics |= {"selection_score": facts["score"], "held_out": facts["held_out"]}
    else:
        samples = _measure_translator(job, cache, output, metrics)
    if kind == "classifier":
        samples = _measure_classifier(job, output, metrics)
    if plan.lexicons and dictionary:
        _measure_lexicon(job, plan.lexicons, cache, dictionary, metrics)
    metrics["stages"] = {
        name: {"seconds": round(built.seconds, 1), "reused": built.reused, **built.facts}
        for name, built in history.items()
    }
    return metrics, samples


def _warn(metrics: dict[str, Any], warning: str) -> None:
    metrics["warnings"].append(warning)
    log.warning(warning)


def held_out_text(job: Job, cache: Cache) -> tuple[dict[str, list[str]], dict[str, Orthography]]:
    folders = {language: cache.build(text).output for language, text in job.texts.items()}
    held_out = {language: Monolingual.held_out(folder) for language, folder in folders.items()}
    return held_out, {language: Monolingual.orthography(folder) for language, folder in folders.items()}


def _measure_translator(job: Job, cache: Cache, output: Path, metrics: dict[str, Any]) -> Samples:
    translator, directions = load(output / "model"), list(permutations(sorted(job.direction), 2))
    log.info(f"translating the held-out text{' and the test set' if job.corpora.test else ''}")
    result = review(translator.translate, directions, *held_out_text(job, cache), references={})
    log.info(f"held-out text: {result.summary}")
    metrics["warnings"] += result.faults
    metrics |= {"selection_score": result.score or 0.0, "held_out": result.metrics}
    if job.corpora.test:
        metrics["test"], samples = _score_test_set(translator, read_aligned(job.corpora.test), output)
        return samples
    samples = {}
    for sample in result.samples:
        print_sample(sample.items())
        samples.setdefault(sample.pop("direction"), []).append(sample)
    return samples


def _score_test_set(
    translator: Translator, text: Mapping[str, Sequence[str]], output: Path
) -> tuple[dict[str, Scores], Samples]:
    scores, samples = {}, {}
    for (src, tgt), translations in translate_test_set(translator, text, output).items():
        direction = f"{src}-{tgt}"
        result = scores[direction] = score(translations, text[tgt], tgt)
        samples[direction] = [
            dict(zip(("source", "translation", "reference"), row, strict=True))
            for row in zip(text[src][:SAMPLES], translations, text[tgt], strict=False)
        ]
        print(f"\n{direction}: BLEU {result['bleu']:.1f} (lower-cased), chrF {result['chrf']:.1f}")
        for sample in samples[direction][:PRINTED]:
            print_sample(sample.items())
    return scores, samples


def _measure_classifier(job: Job, output: Path, metrics: dict[str, Any]) -> Samples:
    assert isinstance(job.corpora, LabelledCorpora)
    classifier, test = Classifier.load(output / "model"), Examples.read(job.corpora.built.output, "test")
    languages = sorted({example.language for example in test})
    if unknown := [language for language in languages if not classifier.knows(language)]:
        _warn(metrics, f"not scored, as the model was not pretrained on them: {', '.join(unknown)}")
    metrics["test"], samples = {}, {}
    for language in filter(classifier.knows, languages):
        examples = [example for example in test if example.language == language]
        found = classifier.classify([example.texts for example in examples], language)
        result = accuracy(found, [example.label for example in examples], classifier.labels[0])
        metrics["test"][language] = result
        samples[language] = [
            {"text": " ⏎ ".join(example.texts), "prediction": label, "label": example.label}
            for example, label in zip(examples[:SAMPLES], found, strict=False)
        ]
        print(
            f"{language}: accuracy {result['accuracy']:.1f} on {len(examples):,} examples "
            f"(majority baseline {result['majority']:.1f})"
        )
    return samples


def _measure_lexicon(
    job: Job, lexicons: Stage, cache: Cache, dictionary: Mapping[str, set[str]], metrics: dict[str, Any]
) -> None:
    src, tgt = job.direction
    words = Words.read(cache.build(Words(job.texts[src])).output).words[:DICTIONARY_WORDS]
    scores = precision(Lexicons.read(cache.build(lexicons).output, src), dictionary, words)
    if not scores["words"]:
        _warn(
            metrics,
            f"data.dictionary has none of the frequent {src} words; its lines must be {src}, then {tgt}",
        )
    print(f"lexicon {src}-{tgt}: P@1 {scores['p@1']:.1f}, P@5 {scores['p@5']:.1f} on {scores['words']} words")
    metrics["lexicon"] = {f"{src}-{tgt}": scores}
