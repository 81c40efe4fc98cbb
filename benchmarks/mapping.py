"""Mapping the novels' Czech word vectors onto the German ones without supervision, beside VecMap.

Both read the same two files, look for pairs among the same most frequent words, and write the mapped vectors.
One retrieval by CSLS then scores both. VecMap's own default of 20,000 words would take a hundred times as long.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Row, Setup, timed
from benchmarks.phrase_inputs import novel
from benchmarks.vector_mappings import SCORED_WORDS, cached_vectors
from unmt.embeddings.lexicon import precision, read_dictionary
from unmt.embeddings.mappings import VecMapSettings
from unmt.embeddings.mappings.induction import map_vectors, retrieve
from unmt.embeddings.vectors import read_vectors, write_vectors

WORK, PEER = "Mapping the same vectors", "VecMap --unsupervised"
LANGUAGES = "cs", "de"
SETTINGS = VecMapSettings(min_quality=0)
SEED = 1


def p_at_1(files: list[Path], dictionary: Path) -> float:
    a, b = map(read_vectors, files)
    return precision(retrieve(a, b, SETTINGS)[0], read_dictionary(dictionary), a.phrases[:SCORED_WORDS])[
        "p@1"
    ]


def run(setup: Setup) -> Iterator[Row]:
    if not (setup.novels and setup.dictionary):
        yield Row(WORK, PEER, None, None, "needs --novels and --dictionary")
        return
    folder = setup.folder / "vectors"
    inputs, ours, theirs = (
        [folder / f"{name}.{code}" for code in LANGUAGES] for name in ("words", "unmt", "vecmap")
    )
    for code, path in zip(LANGUAGES, inputs, strict=True):
        words = cached_vectors(novel(setup.novels, code), folder / f"phrases.{code}", SEED).single_words()
        write_vectors(words, path)
    few = words.take(list(range(50)))
    map_vectors(few, few, SETTINGS, SEED)  # compiles

    start = time.process_time()
    for vectors, path in zip(map_vectors(*inputs, SETTINGS, SEED)[:2], ours, strict=True):
        write_vectors(vectors, path)
    seconds, peer = time.process_time() - start, None
    quality = f"P@1 {p_at_1(ours, setup.dictionary):.1f}"
    if setup.vecmap:
        size = SETTINGS.vocabulary
        options = [
            "--unsupervised",
            "--vocabulary_cutoff",
            size,
            "--unsupervised_vocab",
            size,
            "--seed",
            SEED,
        ]
        peer = timed([sys.executable, setup.vecmap / "map_embeddings.py", *options, *inputs, *theirs]).cpu
        quality += f" against {p_at_1(theirs, setup.dictionary):.1f}"
    yield Row(f"{WORK}, {len(words.phrases):,} words a side", PEER, seconds, peer, quality)
