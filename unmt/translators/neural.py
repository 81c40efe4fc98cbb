"""Translation with an encoder-decoder Transformer. Validation during training takes this path too."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import permutations
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from unmt.data.batching import batches_by_length
from unmt.data.subwords import POSITIONS
from unmt.guards.copying import Copying
from unmt.guards.keeping import Keeper
from unmt.guards.speller import Speller
from unmt.guards.stand_ins import kept_in
from unmt.models.seq2seq import generate, log_probabilities
from unmt.translators.base import Translator
from unmt.translators.network import Network

COPIED = "copied.json"  # what the network copies; older models lack it, and find out when they need to


@dataclass
class NeuralTranslator(Translator):
    network: Network
    longest: int  # pieces; a model cuts short what is much longer than its training text, so that is split
    trained: Sequence[Sequence[str]] = ()  # the directions, if they are not all of the vocabulary's
    beam: int = 5
    tokens: int = 16_000  # source tokens times beam in one batch
    faithful: bool = True  # write known words only, and keep names and numbers
    _spellers: dict[str, Speller] = field(default_factory=dict, repr=False)
    # By direction, what the network was found to copy. None while its weights may still change.
    _copied: dict[tuple[str, str], dict[str, list[str]]] | None = field(default=None, repr=False)

    @property
    def directions(self) -> list[tuple[str, str]]:
        return [(src, tgt) for src, tgt in self.trained or permutations(self.network.vocabulary.languages, 2)]

    @classmethod
    def load(cls, folder: Path) -> Self:
        network = Network.load(folder)
        network.model.to("cuda" if torch.cuda.is_available() else "cpu")
        trials = json.loads((folder / COPIED).read_bytes()) if (folder / COPIED).exists() else []
        copied = {(src, tgt): found for src, tgt, found in trials}
        return cls(network, **json.loads((folder / "decoding.json").read_bytes()), _copied=copied)

    def save(self, folder: Path) -> None:
        self.network.save(folder)
        settings = {name: getattr(self, name) for name in ("longest", "trained", "tokens", "faithful")}
        (folder / "decoding.json").write_text(json.dumps(settings))
        if self.faithful:
            trials = [(src, tgt, self.copying(src, tgt).complete()) for src, tgt in self.directions]
            (folder / COPIED).write_text(json.dumps(trials, sort_keys=True))

    def with_beam(self, beam: int) -> Self:
        return replace(self, beam=beam)

    def fits(self, sentence: str) -> bool:
        return self.network.vocabulary.subwords.fits(sentence, self.longest)

    @cached_property
    def keepers(self) -> dict[tuple[str, str], Keeper]:
        orthographies = self.network.vocabulary.orthographies
        return {(src, tgt): Keeper(orthographies[src], orthographies[tgt]) for src, tgt in self.directions}

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        best, keeper = partial(self._best, src, tgt), self.keepers[src, tgt]
        copying = self.copying(src, tgt)
        found = keeper.translate(best, sentences, copying) if self.faithful else best(sentences)
        return list(map(keeper.target.write_digits, found))

    def copying(self, src: str, tgt: str) -> Copying:
        """Tried with greedy search, so that it is quick and the same for any beam."""
        keeper, greedy = self.keepers[src, tgt], partial(self.with_beam(1)._best, src, tgt)
        found = {} if self._copied is None else self._copied.setdefault((src, tgt), {})
        return Copying(keeper.source, keeper.target, greedy, found)

    def _best(self, src: str, tgt: str, sentences: list[str]) -> list[str]:
        return [found[0] for found in self._candidates(sentences, src, tgt, keep=1)]

    def faithful_candidates(self, sentences: list[str], src: str, tgt: str) -> list[list[str]]:
        """Those of each sentence's beam that keep its names and numbers."""
        write = self.network.vocabulary.orthographies[tgt].write_digits
        sources = map(self.keepers[src, tgt].parts, sentences)
        return [
            [write(text) for text in found if kept_in(text, source)]
            for source, found in zip(sources, self._candidates(sentences, src, tgt, self.beam), strict=True)
        ]

    def _candidates(self, sentences: list[str], src: str, tgt: str, keep: int) -> list[list[str]]:
        """Up to `keep` translations of each sentence, best first. They may have lost names or numbers."""
        model, vocabulary = self.network.model, self.network.vocabulary
        sources = vocabulary.encode(sentences, src)
        source_language, target_language = map(vocabulary.languages.index, (src, tgt))
        found: list[list[str]] = [[] for _ in sentences]
        for rows in batches_by_length(sources.lengths + 1, self.tokens // self.beam):
            speller = self._speller(tgt).for_sources([sentences[i] for i in rows]) if self.faithful else None
            output = generate(
                model, sources.take(rows), source_language, target_language, self.beam, speller, keep
            )
            written = np.flatnonzero(output.lengths)
            owners = rows[written // keep]
            texts = vocabulary.decode(output.take(written), tgt, [sentences[i] for i in owners])
            for owner, text in zip(owners, texts, strict=True):
                found[owner].append(text)
        return found

    def _speller(self, language: str) -> Speller:
        if language not in self._spellers:
            vocabulary = self.network.vocabulary
            self._spellers[language] = Speller.of(
                vocabulary.subwords.texts, vocabulary.orthographies[language].forms
            )
        return self._spellers[language]

    def log_probabilities(
        self, pairs: Sequence[tuple[str, str]], src: str, tgt: str
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Of each target given its source, and its number of tokens; -inf for a pair too long for the model."""
        model, vocabulary = self.network.model, self.network.vocabulary
        sources = vocabulary.encode((source for source, _ in pairs), src)
        targets = vocabulary.encode((target for _, target in pairs), tgt)
        source_language, target_language = map(vocabulary.languages.index, (src, tgt))
        lengths = np.maximum(sources.lengths, targets.lengths) + 1
        usable, scores = np.flatnonzero(lengths <= POSITIONS), np.full(len(pairs), -np.inf)
        for batch in batches_by_length(lengths[usable], self.tokens // self.beam):
            rows = usable[batch]
            scores[rows] = log_probabilities(
                model, sources.take(rows), source_language, targets.take(rows), target_language
            )
        return scores, targets.lengths + 1

    def cross_entropy(self, pairs: Sequence[tuple[str, str]], src: str, tgt: str) -> tuple[float, int]:
        """The total in nats over the targets of the pairs that are short enough, and their number of tokens."""
        scores, tokens = self.log_probabilities(pairs, src, tgt)
        return -float(scores[np.isfinite(scores)].sum()), int(tokens[np.isfinite(scores)].sum())
