"""An exported int8 model through unmt, with its guards on, beside CTranslate2 called directly on the same folder.

The peer has the same beam, thread and kernels as we do, the quickest of a few batch sizes, and our longest output as
its limit. Its lines are cut for it, off its clock. The first rows show what the export costs against its source.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import unmt
from benchmarks import direct
from benchmarks.comparison import Row, Setup, pinned, timed
from benchmarks.phrase_inputs import SRC, TGT, multi30k
from benchmarks.translation_inputs import (
    UNMT,
    TestSet,
    clocked,
    cut,
    exported_model,
    in_turns,
    neural_model,
    test_sets,
)
from unmt.data.subwords import length_limits
from unmt.data.text import read_lines, write_lines
from unmt.data.words import has_words
from unmt.translators.engine import widest_vectors

PEER = "CTranslate2"
CAPTIONS, NEWS, ONE_BY_ONE, MANY = 1000, 300, 100, 100_000
BATCHES = (16, 32, 64, 128)  # sentences
SAMPLE = 256  # lines on which the peer's batch size is chosen


def run(setup: Setup) -> Iterator[Row]:
    sides = Sides(setup, exported_model(setup, "int8"))
    texts = list(test_sets(setup, sides.ours, CAPTIONS, NEWS))
    yield from against_source(setup, sides.folder, texts)
    for text in texts:
        yield from sides.rows(text)
    lines = list(islice(cycle(read_lines(multi30k(setup).parallel[SRC])), MANY))
    batch = sides.best_batch(texts[0], beam=1)
    (ours, _), (theirs, _) = sides.commands(lines, beam=1, batch=batch)
    yield Row(f"Exported, {MANY:,} captions, greedy, command", PEER, ours, theirs)


def against_source(setup: Setup, int8: Path, texts: list[TestSet]) -> Iterator[Row]:
    source = unmt.load(neural_model(setup))
    float32 = ("float32", exported_model(setup, "float32"), 1, texts[0])
    for name, folder, beam, text in float32, *(("int8", int8, 5, text) for text in texts):
        (ours, found), (theirs, wanted) = (
            clocked(partial(model.with_beam(beam).translate, text.lines, SRC, TGT))
            for model in (unmt.load(folder), source)
        )
        same = sum(a == b for a, b in zip(found, wanted, strict=True))
        quality = f"{same} lines equal; BLEU {text.bleu(found)} against {text.bleu(wanted)}; "
        quality += f"names and numbers kept {text.kept(found)} against {text.kept(wanted)}"
        yield Row(f"Exported {name}, {text.name}, beam {beam}", "the source model", ours, theirs, quality)


class Sides:
    def __init__(self, setup: Setup, folder: Path) -> None:
        self.inputs, self.folder = setup.folder, folder
        self.ours, self.theirs = unmt.load(folder), direct.Direct(str(folder))
        self.limit = int(length_limits(self.ours.runtime.settings.longest))

    def rows(self, text: TestSet) -> Iterator[Row]:
        def row(work: str, ours: tuple[float, list[str]], theirs: tuple[float, list[str]]) -> Row:
            quality = f"BLEU {text.bleu(ours[1])} against {text.bleu(text.joined(theirs[1]))}"
            return Row(f"Exported, {text.name}, {work}", PEER, ours[0], theirs[0], quality)

        batches = {beam: self.best_batch(text, beam) for beam in (5, 1)}
        yield row("beam 5, command", *self.commands(text.lines, 5, batches[5]))
        plain = self.commands(text.lines, 5, batches[5], our_kernels=False)
        yield row("beam 5, command, the peer with its default kernels", *plain)
        for beam, batch in batches.items():
            yield row(f"beam {beam}, Python", *self.calls([text.lines], beam, batch))
        (ours, _), (theirs, _) = self.calls([[line] for line in text.lines[:ONE_BY_ONE]], 5, batches[5])
        kind = text.name.split(maxsplit=1)[1]
        yield Row(f"Exported, {ONE_BY_ONE} {kind} one by one, beam 5, Python", PEER, ours, theirs)
        (ours, _), (theirs, _) = self.commands(text.lines[:1], 5, batches[5], rounds=25)
        yield Row(f"Exported, the first of the {kind}, beam 5, command", PEER, ours, theirs)

    def best_batch(self, text: TestSet, beam: int) -> int:
        translate = partial(self.theirs.translate, text.pieces[:SAMPLE], beam, limit=self.limit)
        return min(BATCHES, key=lambda batch: clocked(partial(translate, batch))[0])

    def calls(self, requests: list[list[str]], beam: int, batch: int) -> list[tuple[float, list[str]]]:
        """Models are loaded off the clock, ours anew for each round so that it remembers no word."""
        pieces = [self.pieces(lines) for lines in requests]

        def ours() -> tuple[float, list[str]]:
            model = unmt.load(self.folder).with_beam(beam)
            return clocked(lambda: [out for lines in requests for out in model.translate(lines, SRC, TGT)])

        def theirs() -> tuple[float, list[str]]:
            translate = direct.Direct(str(self.folder)).translate
            return clocked(
                lambda: [out for lines in pieces for out in translate(lines, beam, batch, self.limit)]
            )

        return in_turns(3, ours, theirs)

    def commands(
        self, lines: list[str], beam: int, batch: int, rounds: int = 1, our_kernels: bool = True
    ) -> list[tuple[float, list[str]]]:
        """Both run at once on one core, so that a slow spell of the machine falls on both."""
        inputs = self.inputs / "lines.txt", self.inputs / "pieces.txt"
        write_lines(inputs[0], lines)
        write_lines(inputs[1], self.pieces(lines))
        ours = [*UNMT, "translate", self.folder, "--beam", beam]
        theirs = [sys.executable, direct.__file__, self.folder, beam, batch, self.limit]
        with pinned(1), widest_vectors() if our_kernels else nullcontext(), ThreadPoolExecutor(2) as pool:
            costs = [list(pool.map(timed, (ours, theirs), inputs)) for _ in range(rounds)]
        return [
            (sum(cost.cpu for cost in own) / rounds, own[0].output.split("\n")[:-1])
            for own in zip(*costs, strict=True)
        ]

    def pieces(self, lines: list[str]) -> list[str]:
        return [piece for line in lines for piece in cut(line, self.ours) if has_words(piece)]
