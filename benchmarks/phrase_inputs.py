"""What the phrase-based benchmarks share: texts and models made of Multi30k, and ways to time others."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import sacrebleu

from benchmarks.comparison import Setup
from unmt.corpora.files import Corpora, Files, find_aligned
from unmt.data.text import read_lines, read_raw_lines, write_lines
from unmt.data.words import WordCorpus, lower_tokens
from unmt.embeddings.cooccurrence import CooccurrenceSettings
from unmt.pipeline.cache import Cache
from unmt.recipes.sources import Multi30k
from unmt.smt.decoder import Search, decode
from unmt.smt.lm import estimate
from unmt.smt.model import PhraseModel
from unmt.smt.moses import export_model
from unmt.smt.moses.escaping import escape
from unmt.smt.supervised import SupervisedSettings, train_supervised
from unmt.smt.unsupervised import RefinementSettings
from unmt.stages.lexicon import CooccurrenceLexicons
from unmt.stages.phrase_based import BackTranslationRound, InducedModels, NgramModel, NgramSettings
from unmt.stages.text import Monolingual, Words

SRC, TGT = "de", "cs"
CUBE_PRUNING = ["-search-algorithm", "1", "-cube-pruning-pop-limit", "400"]


def tokenized(setup: Setup, name: str, files: Files) -> tuple[Path, Path]:
    """The source and the target side as NAME.LANGUAGE: lower-cased, tokenised and escaped."""
    paths = setup.folder / f"{name}.{SRC}", setup.folder / f"{name}.{TGT}"
    for path, language in zip(paths, (SRC, TGT), strict=True):
        write_lines(path, (escape(" ".join(lower_tokens(line))) for line in read_lines(files[language])))
    return paths


def multi30k(setup: Setup) -> Corpora:
    return Multi30k(SRC, TGT).locate(Cache(setup.folder / "cache"))


def novel(prefix: Path, language: str) -> Path:
    return find_aligned("--novels", prefix, [language])[language]


def spliced_captions(setup: Setup, language: str) -> Iterator[str]:
    """Without end, the first half of one caption and the second half of another."""
    captions = [line.split() for line in read_lines(multi30k(setup).parallel[language])]
    rng = np.random.default_rng(1)
    while True:
        for first, second in zip(captions, rng.permutation(len(captions)), strict=True):
            yield " ".join(first[: len(first) // 2] + captions[second][len(captions[second]) // 2 :])


def usmt_stages(corpora: Corpora, rounds: int) -> BackTranslationRound:
    words = {
        code: Words(Monolingual(code, (path,), corpora.references(code)))
        for code, path in corpora.monolingual.items()
    }
    lms = {code: NgramModel(stage, NgramSettings(prune=())) for code, stage in words.items()}
    stage = induced = InducedModels(lms, Search(), CooccurrenceLexicons(words, (), CooccurrenceSettings(), 1))
    for number in range(1, rounds + 1):
        stage = BackTranslationRound(
            lms, Search(), stage, induced, None, RefinementSettings(rounds=number), 1
        )
    return stage


def read_corpus(path: Path) -> WordCorpus:
    return WordCorpus.from_tokens(line.split() for line in read_raw_lines(path))


def moses_ini(setup: Setup) -> Path:
    """The model that was given, or else ours of Multi30k's training pairs, untuned."""
    ini = setup.moses_ini or setup.folder / "moses-model" / "moses.ini"
    if not setup.moses_ini and not ini.exists():
        a, b = (WordCorpus.from_lines(read_lines(multi30k(setup).parallel[code])) for code in (SRC, TGT))
        lms = estimate(a, prune=()), estimate(b, prune=())
        export_model(train_supervised((a, b), lms, SupervisedSettings())[0], ini.parent)
    return ini


def bleu_of_lines(output: list[str], references: Path) -> float:
    return sacrebleu.corpus_bleu(
        output, [list(read_raw_lines(references))], tokenize="none", force=True
    ).score


def bleu_of_model(model: PhraseModel, sources: Path, references: Path) -> float:
    return bleu_of_lines(list(map(" ".join, decode(model, read_corpus(sources)).best_tokens())), references)


def cpu_seconds(pid: int) -> float:
    """Of a running process and the children that it has waited for. Needs Linux."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
