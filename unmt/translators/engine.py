"""Search with CTranslate2 on the CPU, held to our limits on length and, where it can be, to our spelling rule."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unmt.data.subwords import END, POSITIONS, length_limits
from unmt.guards.speller import Speller

Pieces = list[str]

NEVER = -1e4  # the output bias of a piece that must not be written; float16 can hold it
SENTENCES = 64  # in one batch, up to beam 5; half as many for a small network, so that all stays in the cache
WITH_LOGITS = 8  # the same, where the logits of every step are kept
BAND = 8  # pieces
# In bytes. Such a network's products are too small to share, so each thread takes whole batches.
SMALL = 50 << 20
MOST_THREADS = 8  # unless asked for; Python could not feed more
ISA = "CT2_FORCE_CPU_ISA"


def _threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may run on."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(given))
    return min(os.process_cpu_count() or 1, MOST_THREADS)


@contextmanager
def widest_vectors() -> Iterator[None]:
    """CTranslate2's AVX-512 kernels are a tenth quicker, but used only if a variable says so at its first search.

    That is not left set, as it would stop a job on another machine that inherits it.
    """
    found = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    wanted = ISA not in os.environ and not {"X86_V4", "AVX512_SKX"}.isdisjoint(found)
    if wanted:
        os.environ[ISA] = "AVX512"
    try:
        yield
    finally:
        if wanted:
            os.environ.pop(ISA, None)


class Engine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        small = (folder / "model.bin").stat().st_size < SMALL
        batches, each = (_threads(), 1) if small else (1, _threads())
        self.sentences = SENTENCES // 2 if small else SENTENCES
        load = partial(ctranslate2.Translator, str(folder), inter_threads=batches, intra_threads=each)
        try:
            with widest_vectors():
                self.model = load()
                self.model.translate_batch([["."]], beam_size=1, max_decoding_length=1)
        except ValueError:  # from a build without those kernels
            self.model = load()

    def search(self, sources: Sequence[Pieces], beam: int, keep: int) -> Iterator[tuple[int, list[Pieces]]]:
        """Each source's number, in any order, and up to `keep` outputs, best first."""
        for row, most, result in self._run(sources, beam_size=beam, num_hypotheses=keep):
            yield row, [pieces[:most] for pieces in result.hypotheses]

    def spelt_greedily(
        self, sources: Sequence[Pieces], speller: Speller, names: Sequence[str]
    ) -> list[Pieces]:
        """Each piece is the best that the speller allows, or the best of all if it allows none.

        CTranslate2 cannot be told that. So an output is cut at its first wrong piece, gets the right one, and is
        finished again, until nothing is wrong. `names` are those of the speller's pieces.
        """
        ids = {name: piece for piece, name in enumerate(names)}
        columns = np.array([ids[name] for name in self._target_names])
        outputs: list[Pieces] = [[] for _ in sources]
        left, first_pass = list(range(len(sources))), True  # which only finds the sentences that need logits
        while left:
            rows, left = left, []
            options = {"beam_size": 1, "return_scores": not first_pass, "return_logits_vocab": not first_pass}
            results = self._run([sources[i] for i in rows], [outputs[i] for i in rows], **options)
            for place, most, result in results:
                row = rows[place]
                settled, outputs[row] = len(outputs[row]), result.hypotheses[0][:most]
                pieces = np.array([END] * POSITIONS + [ids[name] for name in outputs[row]] + [END])
                histories = sliding_window_view(pieces[:-1], POSITIONS)[:most]
                owners = np.full(len(histories), row)
                right = speller.allows(histories, owners, pieces[POSITIONS:, None][:most])[:, 0]
                if first_pass and not right.all():
                    outputs[row] = []
                    left.append(row)
                    continue
                for step in settled + np.flatnonzero(~right[settled:]):
                    scores = np.array(result.logits[0][step].to_device(ctranslate2.Device.cpu))
                    allowed = speller.allows(histories[step, None], owners[:1], columns[None])[0]
                    allowed &= scores > NEVER / 2
                    if allowed.any():
                        best = columns[np.where(allowed, scores, -np.inf).argmax()]
                        outputs[row] = outputs[row][:step] + [names[best]] * int(best != END)
                        left += [row] * int(best != END and step + 1 < most)
                        break
            first_pass = False
        return outputs

    def _run(
        self, sources: Sequence[Pieces], prefixes: Sequence[Pieces] = (), **options: Any
    ) -> Iterator[tuple[int, int, Any]]:
        """Each source's number, limit and result, which may be longer than that.

        A batch has one limit. Cutting a greedy output short is the same as stopping it, but a beam's is not, so
        there a source gets the limit of its band of lengths, whatever the other sources are.
        """
        beam = options["beam_size"]
        lengths = np.array(list(map(len, sources)))
        own = length_limits(lengths).tolist()
        shared = length_limits(lengths + -lengths % BAND).tolist() if beam > 1 else own
        size = max(1, self.sentences * 5 // max(5, beam))
        size = WITH_LOGITS if options.get("return_logits_vocab") else size
        longest_first = np.argsort(-lengths, kind="stable").tolist()
        under_way: deque[tuple[int, Any]] = deque()

        def finished(all_but: int) -> Iterator[tuple[int, int, Any]]:
            while len(under_way) > all_but:
                row, future = under_way.popleft()
                yield row, own[row], future.result()

        for _, band in groupby(longest_first, lambda row: beam > 1 and shared[row]):
            while rows := list(islice(band, size)):
                futures = self.model.translate_batch(
                    [sources[row] for row in rows],
                    [prefixes[row] for row in rows] if any(prefixes) else None,
                    max_decoding_length=shared[rows[0]],
                    asynchronous=True,
                    **options,
                )
                under_way.extend(zip(rows, futures, strict=True))
                yield from finished(all_but=2 * size * self.model.num_translators)
        yield from finished(all_but=0)

    @cached_property
    def _target_names(self) -> list[str]:
        """CTranslate2 keeps one list where both sides have the same."""
        path = self.folder / "target_vocabulary.json"
        return json.loads((path if path.exists() else self.folder / "shared_vocabulary.json").read_bytes())
