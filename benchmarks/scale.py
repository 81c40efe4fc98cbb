"""CPU time and peak memory of each stage on a tenth of two corpora and on all of them. Linux only.

    python benchmarks/scale.py all.de.gz all.cs.gz WORK_FOLDER

Each stage runs in its own process, on one thread, with what it needs already in the cache under WORK_FOLDER.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from unmt.data.ragged import Ragged
from unmt.data.text import read_raw_lines, write_lines
from unmt.pipeline.cache import Cache
from unmt.pipeline.stage import Stage, graph
from unmt.stages.text import Monolingual, Words

STAGES = ["text.a", "text.b", "words.a", "words.b", "lm.a", "subwords", "pieces.a", "pieces.b", "training"]
STAGES += ["lexicon", "phrases", "phrases.sharded"]
SUBWORDS, TOKENS = 2000, 4000
TINY = {"width": 32, "heads": 2, "feed_forward": 64, "encoder_layers": 1, "decoder_layers": 1}

Work = tuple[Callable[[], object], str]  # what is timed, and how much it covers


def prepare(name: str, folder: Path, updates: int | None) -> Work:
    cache = Cache(folder / "cache")
    texts = {language: Monolingual(language, (folder / language,), ()) for language in "ab"}
    words = {language: Words(text) for language, text in texts.items()}
    kind, _, language = name.partition(".")
    stage: Stage
    if kind == "phrases":
        return phrases(cache.build(words["b"]).output, sharded=name != kind)
    if kind == "training":
        return training(cache, texts, updates)
    if kind in ("text", "words"):
        stage = (texts if kind == "text" else words)[language]
    elif kind == "lm":
        from unmt.stages.phrase_based import NgramModel, NgramSettings

        stage = NgramModel(words[language], NgramSettings(prune=(0, 0, 1)))
    elif kind == "lexicon":
        from unmt.embeddings.cooccurrence import CooccurrenceSettings
        from unmt.stages.lexicon import CooccurrenceLexicons

        # Random restarts would only add a time that the corpus has no part in.
        stage = CooccurrenceLexicons(words, (), CooccurrenceSettings(restarts=0, min_quality=0), seed=1)
    else:
        from unmt.stages.pieces import JointVocabulary, Pieces

        vocabulary = JointVocabulary(texts, SUBWORDS)
        stage = Pieces(vocabulary, texts[language], language) if language else vocabulary
    return timed_build(cache, stage), ""


def timed_build(cache: Cache, stage: Stage) -> Callable[[], object]:
    for upstream in list(graph(stage))[:-1]:
        cache.build(upstream)

    def build() -> object:
        built = cache.build(stage)
        assert not built.reused, "use an empty work folder"
        return {key: value for key, value in built.facts.items() if isinstance(value, int | float)}

    return build


def training(cache: Cache, texts: dict[str, Monolingual], updates: int | None) -> Work:
    """Denoising by a tiny Transformer, so that the stream and the loop are a large part of the cost."""
    from unmt.corpora.files import Corpora
    from unmt.embeddings.cooccurrence import CooccurrenceSettings
    from unmt.hardware import Hardware
    from unmt.recipes.base import CorpusSize, Job
    from unmt.recipes.neural import Unmt
    from unmt.recipes.supervision import Supervision
    from unmt.stages.pieces import JointVocabulary, Pieces

    pieces = (Pieces(JointVocabulary(texts, SUBWORDS), text, language) for language, text in texts.items())
    corpora = [Ragged.load(cache.build(stage).output / "train") for stage in pieces]
    epoch = sum(len(corpus.values) + len(corpus) for corpus in corpora) // TOKENS
    recipe = Unmt(
        subwords=SUBWORDS,
        lexicon=False,
        objectives={"denoising_share": [(0, 1)]},
        training={"steps": updates or epoch, "tokens": TOKENS, "validations": 1},
    )
    size, hardware = CorpusSize(10**6, 10**7, 10**5), Hardware(accelerator="cpu", precision="32-true")
    job = Job(("a", "b"), Corpora({}), texts, size, hardware, TINY, CooccurrenceSettings(), Supervision(), 1)
    return timed_build(cache, recipe.plan(job).model), f"{updates or epoch} of an epoch's {epoch} updates"


def phrases(words: Path, sharded: bool) -> Work:
    """The corpora are not parallel, so each sentence is paired with a noisy copy in other word ids."""
    from unmt.data.noise import WordNoise
    from unmt.data.words import WordCorpus
    from unmt.smt.lm import estimate
    from unmt.smt.supervised import SupervisedSettings, train_supervised

    corpus, noise = Words.read(words), WordNoise(shuffle=3, drop=0.1, blank=0.1)
    size, everywhere = len(corpus.sentences), np.ones(len(corpus.words), bool)
    blocks = np.array_split(np.arange(size), size // 10_000 + 1)
    seeds = np.random.default_rng(1).integers(2**64, size=size, dtype=np.uint64)
    copies = Ragged.concatenate([noise(corpus.sentences.take(b), everywhere, seeds[b]) for b in blocks])
    lm = estimate(WordCorpus(corpus.words, corpus.sentences.take(blocks[0])), order=1)
    settings = SupervisedSettings()
    if sharded:  # a fiftieth of the default bounds, so that a small corpus reaches them
        settings = SupervisedSettings(
            shard=settings.shard // 50, max_phrase_pairs=settings.max_phrase_pairs // 50
        )

    def train() -> object:
        models = train_supervised((corpus, WordCorpus(corpus.words, copies)), (lm, lm), settings)
        return {"phrase_pairs": len(models[0].table)}

    return train, f"{size} pairs"


def measure(name: str, folder: Path, updates: int | None) -> str:
    """Peak memory twice: all that was resident, and without mapped files, which the system can drop."""
    command = [sys.executable, __file__, "-", "-", str(folder), "--child", name]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
    command += ["--updates", str(updates)] if updates else []
    peaks = {"VmHWM": 0, "RssAnon": 0}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if (key := line.split(":")[0]) in peaks:
                    peaks[key] = max(peaks[key], int(line.split()[1]) // 1024)
            time.sleep(0.25)
        if child.returncode:
            sys.exit(f"{name} failed")
        result = child.communicate()[0].splitlines()[-1]
    return f"{peaks['VmHWM']} MiB\t{peaks['RssAnon']} MiB unmapped\t{result}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs=2, help="the languages a and b")
    parser.add_argument("work", type=Path)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=STAGES)
    parser.add_argument("--scales", nargs="+", type=int, choices=(1, 10), default=(1, 10))
    parser.add_argument("--updates", type=int, help="of training, instead of one epoch")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        work, extent = prepare(options.child, options.work, options.updates)
        start = time.process_time()
        facts = work()
        print(f"{time.process_time() - start:.1f} s\t{extent}\t{facts}")
        return
    for scale in options.scales:
        folder = options.work / f"{scale}x"
        folder.mkdir(parents=True, exist_ok=True)
        for language, path in zip("ab", options.corpora, strict=True):
            if not (folder / language).exists():
                write_lines(folder / language, islice(read_raw_lines(path), 0, None, 10 // scale))
        for name in options.stages:
            print(f"{scale}x\t{name}\t{measure(name, folder, options.updates)}", flush=True)


if __name__ == "__main__":
    main()
