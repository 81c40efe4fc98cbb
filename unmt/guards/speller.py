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

RUN = regex.compile(rf"[[\p{{L}}\p{{M}}\u200c\u200d]--{UNSPACED}]+", regex.V1)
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
    return [run + _WORD_END for run in RUN.findall(text.casefold())]


class _HashSet:
    """Most look-ups fail, and a table of the low bits tells so without a search."""

    def __init__(self, hashes: Hashes) -> None:
        self.sorted = np.sort(np.append(hashes, np.uint64(0)))
        self.low_bits = np.zeros(8 << len(hashes).bit_length(), np.bool_)
        self.low_bits[self._slots(hashes)] = True

    def _slots(self, hashes: Hashes) -> NDArray[np.int64]:
        return hashes.view(np.int64) & (len(self.low_bits) - 1)

    def has(self, hashes: Hashes) -> NDArray[np.bool_]:
        found = self.low_bits.take(self._slots(hashes))
        doubtful = hashes[found]
        found[found] = self.sorted.take(self.sorted.searchsorted(doubtful), mode="clip") == doubtful
        return found


@dataclass(frozen=True)
class Speller:
    letters: Hashes  # [pieces] of the letters that a piece adds; 0 for none
    shifts: Hashes  # [pieces] what a piece multiplies the run so far by; 0 if it ends that run
    alphabet: Hashes  # what can come next in a run: its end, then the first letters of the pieces that go on
    initials: NDArray[np.int64]  # [pieces] which of those a piece starts with
    known: _HashSet  # every beginning of a target word
    # The same for the sources' words, each salted with its sentence's number.
    copied: _HashSet = field(default_factory=lambda: _HashSet(np.zeros(0, np.uint64)))

    @classmethod
    def of(cls, pieces: Sequence[str], words: Iterable[str]) -> "Speller":
        """`pieces` are what each piece writes, with any space before it."""
        texts = [text if RUN.fullmatch(text := piece.lstrip().casefold()) else "\0" for piece in pieces]
        hashes, lengths = _prefixes(texts)
        letters = hashes[np.cumsum(lengths) - 1]
        continues = (letters != 0) & np.array([piece[:1] != " " for piece in pieces])
        firsts = np.where(continues, hashes[np.cumsum(lengths) - lengths], ord(_WORD_END))
        known = np.unique(_prefixes(_runs(" ".join(words)))[0])
        shifts = _BASE ** lengths.astype(np.uint64) * continues
        return cls(letters, shifts, *np.unique(firsts, return_inverse=True), _HashSet(known))

    def for_sources(self, sources: Sequence[str]) -> "Speller":
        """Sentence i may also have the words of `sources[i]`."""
        runs = [_runs(source) for source in sources]
        hashes, lengths = _prefixes([run for own in runs for run in own])
        owners = np.repeat(np.repeat(np.arange(len(runs), dtype=np.uint64), list(map(len, runs))), lengths)
        return replace(self, copied=_HashSet(hashes + (owners + 1) * _SALT))

    def allows(self, history: NDArray, sentences: NDArray, candidates: NDArray) -> NDArray[np.bool_]:
        """For hypotheses [H, length] of `sentences` [H], which of the `candidates` [H or 1, K] may follow."""
        run, salts = self._last_runs(history), (sentences.astype(np.uint64) + 1) * _SALT

        def exists(hashes: Hashes, salts: Hashes) -> NDArray[np.bool_]:
            return self.known.has(hashes) | self.copied.has(hashes + salts)

        def may_follow(characters: Hashes) -> NDArray[np.bool_]:
            return (run == 0)[:, None] | exists(run[:, None] * _BASE + characters, salts[:, None])

        if len(candidates) == 1:  # a whole vocabulary, of which the first letter rules out most
            allowed = may_follow(self.alphabet).take(self.initials[candidates[0]], axis=1)
        else:
            allowed = may_follow(self.alphabet[:1]) | (self.shifts[candidates] != 0)
        rows, columns = np.divmod(np.flatnonzero(allowed & (self.letters[candidates] != 0)), allowed.shape[1])
        pieces = candidates[rows % len(candidates), columns]
        allowed[rows, columns] = exists(run[rows] * self.shifts[pieces] + self.letters[pieces], salts[rows])
        return allowed

    def _last_runs(self, history: NDArray) -> Hashes:
        """Read from the end, as far back as the longest unfinished word goes."""
        run, shift = np.zeros(len(history), np.uint64), np.ones(len(history), np.uint64)
        for pieces in history.T[::-1]:
            run += shift * self.letters[pieces]
            shift *= self.shifts[pieces]
            if not shift.any():
                break
        return run
