"""What the benchmarks of translation share: models of Multi30k, test sets, and how two sides are timed."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.comparison import Setup, timed
from benchmarks.faithfulness import kept
from benchmarks.phrase_inputs import SRC, TGT, multi30k
from unmt import Translator
from unmt.corpora.files import find_aligned, read_aligned
from unmt.data.sentences import split_sentences, split_to_fit
from unmt.data.words import has_words
from unmt.evaluation.scores import score

UNMT = [sys.executable, "-m", "unmt"]
DIRECTION = ["--from", SRC, "--to", TGT]
SHORT_RUN = ["system.pretraining.steps=100", "system.training.steps=1000"]


def trained(setup: Setup, system: str, options: Sequence[str] = ()) -> Path:
    output = setup.folder / system
    if not (output / "model").exists():
        arguments = f"system={system} data=multi30k data.src={SRC} data.tgt={TGT} trainer.accelerator=cpu"
        timed(
            [*UNMT, "train", *arguments.split(), *options, f"output_dir={system}", "cache_dir=cache"],
            cwd=setup.folder,
        )
    return output / "model"


def neural_model(setup: Setup) -> Path:
    return setup.model or trained(setup, "xlm_unmt", SHORT_RUN)


def exported_model(setup: Setup, quantization: str) -> Path:
    """Made anew each time, as the source model may be another."""
    folder = setup.folder / f"exported-{quantization}"
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--format", "ctranslate2", "--quantization", quantization, *DIRECTION]
    timed([*UNMT, "export", neural_model(setup), folder, *options])
    return folder


@dataclass(frozen=True)
class TestSet:
    """A peer gets `pieces`: the lines cut as `unmt` cuts them, without which it would drop most of a long one."""

    name: str
    lines: list[str]
    references: list[str]
    cut: list[list[str]]

    @property
    def pieces(self) -> list[str]:
        return [piece for line in self.cut for piece in line if has_words(piece)]

    def joined(self, translated_pieces: Iterable[str]) -> list[str]:
        pieces = iter(translated_pieces)
        return [" ".join(next(pieces) if has_words(piece) else piece for piece in line) for line in self.cut]

    def bleu(self, translations: list[str]) -> float:
        return score(translations, self.references)["bleu"]

    def kept(self, translations: list[str]) -> str:
        rows = zip(self.lines, translations, self.references, strict=True)
        return kept(rows, lambda token: token.istitle() or token[0].isdigit())


def test_sets(setup: Setup, model: Translator, captions: int, news: int) -> Iterable[TestSet]:
    """The first so many lines of each."""
    chosen = [("captions", multi30k(setup).test, captions)]
    if setup.news:
        chosen.append(("news sentences", find_aligned("--news", setup.news, (SRC, TGT)), news))
    for name, files, size in chosen:
        text = {language: lines[:size] for language, lines in read_aligned(files).items()}
        yield TestSet(
            f"{len(text[SRC]):,} {name}", text[SRC], text[TGT], [cut(line, model) for line in text[SRC]]
        )


def cut(line: str, model: Translator) -> list[str]:
    return [piece for sentence in split_sentences(line) for piece in split_to_fit(sentence, model.fits)]


def clocked(work: Callable[[], list[str]]) -> tuple[float, list[str]]:
    """Its CPU seconds, and its output."""
    start = time.process_time()
    output = work()
    return time.process_time() - start, output


def in_turns(rounds: int, *sides: Callable[[], tuple[float, list[str]]]) -> list[tuple[float, list[str]]]:
    """Each side's quickest round. They take turns, so that a busy moment does not fall on one alone."""
    results = [[side() for side in sides] for _ in range(rounds)]
    return [min(own) for own in zip(*results, strict=True)]
