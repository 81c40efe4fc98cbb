"""Which piece may come next if every word must be one that the target text or the source sentence has.

A word here is a run of letters, in any case. Runs are kept as polynomial hashes, so that a whole beam is
checked with a few array operations. Scripts without spaces, digits and punctuation are free.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import regex
from numpy.typing import NDArray

from unmt.data.words import UNSPACED

Hashes = NDArray[np.uint64]

_RUN = regex.compile(rf"[[\p{{L}}\p{{M}}\u200c\u200d]--{UNSPACED}]+", regex.V1)
_BASE, _SALT = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_WORD_END = " "


def _prefixes(texts: Sequence[str]) -> tuple[Hashes, NDArray[np.int64]]:
    """The hash of each text up to each of its characters, end to end, and each text's length."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    hashes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32).astype(np.uint64)
    places, left = np.cumsum(lengths) - lengths, lengths
    while len(places := places[left > 1] + 1):
        left = left[left > 1] - 1
        hashes[places] += hashes[places - 1] * _BASE
    return hashes, lengths


def _runs(text: str) -> list[str]:
    return [run + _WORD_END for run in _RUN.findall(text.casefold())]


def _among(hashes: Hashes, table: Hashes) -> NDArray[np.bool_]:
    return table[np.minimum(np.searchsorted(table, hashes), len(table) - 1)] == hashes


@dataclass(frozen=True)
class Speller:
    letters: Hashes  # [pieces] of the letters that a piece adds; 0 for none
    shifts: Hashes  # [pieces] what a piece multiplies the run so far by; 0 if it ends that run
    known: Hashes  # sorted; of every beginning of a target word
    copied: Hashes = field(
        default_factory=lambda: np.zeros(1, np.uint64)
    )  # the same, salted, for the sources

    @classmethod
    def of(cls, pieces: Sequence[str], words: Iterable[str]) -> "Speller":
        """`pieces` are what each piece writes, with any space before it."""
        texts = [text if _RUN.fullmatch(text := piece.lstrip().casefold()) else "\0" for piece in pieces]
        hashes, lengths = _prefixes(texts)
        letters = hashes[np.cumsum(lengths) - 1]
        continues = (letters != 0) & np.array([piece[:1] != " " for piece in pieces])
        known = _prefixes(_runs(" ".join(words)) or [_WORD_END])[0]
        return cls(letters, _BASE ** lengths.astype(np.uint64) * continues, np.unique(known))

    def for_sources(self, sources: Sequence[str]) -> "Speller":
        """Sentence i may also have the words of `sources[i]`."""
        runs = [_runs(source) for source in sources]
        hashes, lengths = _prefixes([run for own in runs for run in own])
        owners = np.repeat(np.repeat(np.arange(len(runs), dtype=np.uint64), list(map(len, runs))), lengths)
        return replace(self, copied=np.unique(np.append(hashes + (owners + 1) * _SALT, np.uint64(0))))

    def allows(self, history: NDArray, sentences: NDArray, candidates: NDArray) -> NDArray[np.bool_]:
        """For hypotheses [H, length] of `sentences` [H], which of the `candidates` [H, K] may follow."""
        run = np.zeros((len(history), 1), np.uint64)
        for pieces in history.T[..., None]:
            run = run * self.shifts[pieces] + self.letters[pieces]
        salts = (sentences.astype(np.uint64)[:, None] + 1) * _SALT

        def exists(hashes: Hashes) -> NDArray[np.bool_]:
            return _among(hashes, self.known) | _among(hashes + salts, self.copied)

        whole = (run == 0) | exists(run * _BASE + ord(_WORD_END))
        shifts, letters = self.shifts[candidates], self.letters[candidates]
        return (whole | (shifts != 0)) & ((letters == 0) | exists(run * shifts + letters))
