"""Translation with an encoder-decoder Transformer. Validation during training takes this path too."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Self

import numpy as np
import torch

from unmt.data.batching import batches_by_length
from unmt.data.literals import translate_keeping_literals
from unmt.data.subwords import MAX_PIECES
from unmt.models.seq2seq import generate, translation_loss
from unmt.translators.base import Translator
from unmt.translators.network import Network


@dataclass
class NeuralTranslator(Translator):
    network: Network
    longest: int  # pieces; a model cuts short what is much longer than its training text, so that is split
    trained: Sequence[Sequence[str]] = ()  # the directions, if they are not all of the vocabulary's
    beam: int = 5
    tokens: int = 16_000  # source tokens times beam in one batch

    @property
    def directions(self) -> list[tuple[str, str]]:
        return [(src, tgt) for src, tgt in self.trained or permutations(self.network.vocabulary.languages, 2)]

    @classmethod
    def load(cls, folder: Path) -> Self:
        network = Network.load(folder)
        network.model.to("cuda" if torch.cuda.is_available() else "cpu")
        return cls(network, **json.loads((folder / "decoding.json").read_bytes()))

    def save(self, folder: Path) -> None:
        self.network.save(folder)
        (folder / "decoding.json").write_text(json.dumps({"longest": self.longest, "trained": self.trained}))

    def with_beam(self, beam: int) -> Self:
        return replace(self, beam=beam)

    def fits(self, sentence: str) -> bool:
        return self.network.vocabulary.subwords.fits(sentence, self.longest)

    def translate_sentences(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        alphabet = self.network.vocabulary.orthographies[src].alphabet
        return translate_keeping_literals(partial(self._decode, src=src, tgt=tgt), sentences, alphabet)

    def _decode(self, sentences: list[str], src: str, tgt: str) -> list[str]:
        model, vocabulary = self.network.model, self.network.vocabulary
        sources = vocabulary.encode(sentences, src)
        source_language, target_language = map(vocabulary.languages.index, (src, tgt))
        translations = [""] * len(sentences)
        for rows in batches_by_length(sources.lengths + 1, self.tokens // self.beam):
            output = generate(model, sources.take(rows), source_language, target_language, self.beam)
            for row, text in zip(
                rows, vocabulary.decode(output, tgt, [sentences[i] for i in rows]), strict=True
            ):
                translations[row] = text
        return translations

    def cross_entropy(self, pairs: Sequence[tuple[str, str]], src: str, tgt: str) -> tuple[float, int]:
        """The total in nats over the targets of the pairs that are short enough, and their number of tokens."""
        model, vocabulary = self.network.model, self.network.vocabulary
        sources = vocabulary.encode((source for source, _ in pairs), src)
        targets = vocabulary.encode((target for _, target in pairs), tgt)
        source_language, target_language = map(vocabulary.languages.index, (src, tgt))
        lengths = np.maximum(sources.lengths, targets.lengths)
        usable = np.flatnonzero(lengths <= MAX_PIECES)
        total = sum(
            translation_loss(
                model, sources.take(rows), source_language, targets.take(rows), target_language
            ).item()
            for rows in (usable[batch] for batch in batches_by_length(lengths[usable] + 1, self.tokens))
        )
        return total, int(np.sum(targets.lengths[usable] + 1))
