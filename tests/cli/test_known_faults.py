"""Faults that users of other toolkits have met, where no module's own tests rule them out."""

import hashlib
import json
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np

from unmt.data.batching import BatchSampler
from unmt.data.ragged import Ragged, offsets_of
from unmt.embeddings import retrieval
from unmt.hardware import Hardware
from unmt.models import seq2seq
from unmt.models.architecture import Architecture
from unmt.recipes.base import CorpusSize
from unmt.recipes.sizing import Sizing
from unmt.systems.optimization import Optimization


def test_output_leaves_the_source_language_by_default(unmt, neural):
    found = unmt.metrics(neural)["held_out"]
    for direction in ("de-cs", "cs-de"):
        assert found[f"copy_rate/{direction}"] < 0.1 < 0.9 < found[f"target_language_rate/{direction}"]


def test_translating_agrees_with_validation(unmt, neural, translate):
    selected = unmt.metrics(neural)["stages"]["unmt"]["selected_step"]
    samples = map(json.loads, (neural / "samples.jsonl").read_text(encoding="utf-8").splitlines())
    shown = [s for s in samples if (s["stage"], s["step"], s["direction"]) == ("unmt", selected, "de-cs")]
    text = "\n".join(sample["source"] for sample in shown).encode()
    output = translate(text, neural / "model", "--to", "cs", "--beam", 1)
    assert shown and output.splitlines() == [sample["translation"] for sample in shown]


def test_sizes_and_warm_up_follow_the_corpus_and_the_hardware():
    def planned(words, accelerator):
        size = CorpusSize(words // 12, words, int(30 * words**0.5))
        sizing = Sizing(size, Hardware(accelerator, 1, 1, "bf16-mixed"))
        shape = Architecture(**sizing.architecture, pre_norm=True)
        return shape, Optimization(
            **sizing.optimization(shape, sizing.training_tokens(shape, sizing.vocabulary), 1)
        )

    runs = [planned(50_000, "cpu"), planned(10**9, "cpu"), planned(10**9, "cuda")]
    assert runs[0][1].tokens < runs[2][1].tokens and runs[1][0].width < runs[2][0].width
    for _, plan in runs:  # however short the run, it is long enough to learn, and is not all warm-up
        assert plan.steps >= 1000 and plan.rate_at(0) < plan.rate_at(plan.steps // 10) == plan.learning_rate


def test_one_token_budget_bounds_back_translation_validation_and_beam_search(unmt, monkeypatch):
    largest = Counter()

    def watch(name, rows_per_sentence):
        search = getattr(seq2seq, name)

        def watched(decoder, limits, *rest):
            lengths = (limits - 8) // 2 + 1  # of the sources, from which the limits were made
            kind = name, rows_per_sentence(rest)
            largest[kind] = max(largest[kind], int(lengths.sum()) * kind[1])
            return search(decoder, limits.clamp(max=2), *rest)

        monkeypatch.setattr(seq2seq, name, watched)

    watch("greedy_search", lambda rest: 1)
    watch("beam_search", lambda rest: rest[0])
    options = ["system.training.tokens=200", "system.objectives.synthetic_share=[[0,0]]"]
    unmt.train("system=unmt", *unmt.brief("training"), *options)
    budgets = {("greedy_search", 1): 200, ("beam_search", 1): 2 * 200, ("beam_search", 5): 16 * 200}
    assert all(0 < largest[kind] <= budget for kind, budget in budgets.items()), largest


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_batches_come_from_a_corpus_that_stays_on_disk(tmp_path):
    Ragged(np.ones(4_000_000, np.int32), offsets_of(np.full(400_000, 10))).save(tmp_path / "corpus")

    def draw():
        corpus = Ragged.load(tmp_path / "corpus")
        assert len(corpus.take(BatchSampler(corpus, 500, (1,))[10_000])) > 30

    assert peak_memory(draw) < 1_000_000  # of 19 MB


def test_similarities_are_never_all_in_memory(monkeypatch):
    monkeypatch.setattr("unmt.embeddings.device.CPU_BLOCK", 1 << 15)
    x, y = retrieval.unit_rows(np.random.default_rng(0).standard_normal((4000, 8), np.float32)).reshape(
        2, -1, 8
    )
    retrieval.csls_neighbours(x[:9], y[:9], 5)  # compiles
    assert peak_memory(lambda: retrieval.csls_neighbours(x, y, 5)) < 4_000_000  # of 16 MB


def test_a_run_records_its_seed_and_the_hashes_of_its_data(usmt):
    settings = json.loads((usmt / "settings.json").read_bytes())
    assert settings["config"]["seed"] == 1 and any(name.endswith("mono.de") for name in settings["sha256"])
    for name, digest in settings["sha256"].items():
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() == digest
