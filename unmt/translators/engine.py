"""Search with CTranslate2, held to our limits on length and, where it can be, to our spelling rule."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unmt.data.speller import Speller
from unmt.data.subwords import END, POSITIONS

Pieces = list[str]

NEVER = -1e4  # the output bias of a piece that must not be written; float16 can hold it
SENTENCES = {
    "cpu": 64,
    "cuda": 512,
}  # in one batch, up to beam 5: what stays in a CPU's cache, or fills a GPU
BAND = 8  # pieces; sources share a batch, and so a limit, only within such a band of lengths


def limit(source_length: int) -> int:
    """As in our own search."""
    return min(2 * source_length + 8, POSITIONS - 2)


class Engine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = ctranslate2.Translator(str(folder), device="auto")

    def search(self, sources: Sequence[Pieces], beam: int, keep: int) -> list[list[Pieces]]:
        """Up to `keep` outputs for each source, best first."""
        found: list[list[Pieces]] = [[] for _ in sources]
        for row, result in self._run(sources, beam_size=beam, num_hypotheses=keep):
            most = limit(len(sources[row]))
            found[row] = [pieces[:most] for pieces in result.hypotheses]
        return found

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
        left = list(range(len(sources)))
        while left:
            rows, left = left, []
            options = {"beam_size": 1, "return_scores": True, "return_logits_vocab": True}
            for place, result in self._run([sources[i] for i in rows], [outputs[i] for i in rows], **options):
                row, most = rows[place], limit(len(sources[rows[place]]))
                settled, outputs[row] = len(outputs[row]), result.hypotheses[0][:most]
                pieces = np.array([END] * POSITIONS + [ids[name] for name in outputs[row]] + [END])
                histories = sliding_window_view(pieces[:-1], POSITIONS)[:most]
                owners = np.full(len(histories), row)
                right = speller.allows(histories, owners, pieces[POSITIONS:, None][:most])[:, 0]
                for step in settled + np.flatnonzero(~right[settled:]):
                    scores = np.array(result.logits[0][step].to_device(ctranslate2.Device.cpu))
                    allowed = speller.allows(histories[step, None], owners[:1], columns[None])[0]
                    allowed &= scores > NEVER / 2
                    if allowed.any():
                        best = columns[np.where(allowed, scores, -np.inf).argmax()]
                        outputs[row] = outputs[row][:step] + [names[best]] * int(best != END)
                        left += [row] * int(best != END and step + 1 < most)
                        break
        return outputs

    def _run(
        self, sources: Sequence[Pieces], prefixes: Sequence[Pieces] = (), **options: Any
    ) -> Iterator[tuple[int, Any]]:
        """Each source's number and result. Its limit depends on no other source, and is at least its own."""
        lengths = list(map(len, sources))
        size = max(1, SENTENCES[self.model.device] * 5 // max(5, options["beam_size"]))
        by_length = sorted(range(len(sources)), key=lengths.__getitem__)
        for top, band in groupby(by_length, lambda row: lengths[row] + -lengths[row] % BAND):
            while rows := list(islice(band, size)):
                results = self.model.translate_batch(
                    [sources[row] for row in rows],
                    [prefixes[row] for row in rows] if any(prefixes) else None,
                    max_decoding_length=limit(top),
                    **options,
                )
                yield from zip(rows, results, strict=True)

    @cached_property
    def _target_names(self) -> list[str]:
        """CTranslate2 keeps one list where both sides have the same."""
        path = self.folder / "target_vocabulary.json"
        return json.loads((path if path.exists() else self.folder / "shared_vocabulary.json").read_bytes())
