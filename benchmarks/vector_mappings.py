"""Word translation accuracy and CPU time of each vector mapping.

python benchmarks/vector_mappings.py SOURCE_TEXT TARGET_TEXT DICTIONARY FOLDER

The vectors are trained once and kept in FOLDER. The dictionary only scores.
"""

import argparse
import time
from pathlib import Path

from unmt.data.text import read_lines
from unmt.data.words import WordCorpus
from unmt.embeddings.lexicon import precision, read_dictionary
from unmt.embeddings.mappings import MuseSettings, ProcrustesSettings, VecMapSettings, induce
from unmt.embeddings.skipgram import VectorSettings, train_vectors
from unmt.embeddings.vectors import Vectors, read_vectors, write_vectors

MAPPINGS = {"procrustes": ProcrustesSettings, "muse": MuseSettings, "vecmap": VecMapSettings}
SCORED_WORDS = 2000


def cached_vectors(text: Path, path: Path, seed: int) -> Vectors:
    if not path.exists():
        corpus, start = WordCorpus.from_lines(read_lines(text)), time.process_time()
        vectors = train_vectors(corpus, VectorSettings(), seed)
        print(f"{text.name}: vectors in {time.process_time() - start:.0f} CPU s")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_vectors(vectors, path)
    return read_vectors(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "target", "dictionary", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--mappings", nargs="+", choices=MAPPINGS, default=list(MAPPINGS))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    dictionary = read_dictionary(args.dictionary)
    a = cached_vectors(args.source, args.folder / "source.vec", args.seed)
    b = cached_vectors(args.target, args.folder / "target.vec", args.seed)
    for name in args.mappings:
        start = time.process_time()
        found = induce(a, b, MAPPINGS[name](min_quality=0), args.seed)
        seconds = time.process_time() - start
        scores = precision(found.forward, dictionary, a.phrases[:SCORED_WORDS])
        listed = ", ".join(f"{key} {value:.1f}" for key, value in scores.items())
        print(f"{name}: {listed}, quality {found.quality:.2f}, {seconds:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
