"""The stage that turns a hub encoder into a language model folder of ours."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch

from unmt.encoders.importing import import_network
from unmt.encoders.source import EncoderSource
from unmt.models.architecture import Architecture
from unmt.pipeline.stage import Facts, Stage, Workspace
from unmt.stages.text import Monolingual
from unmt.translators import folder


@dataclass(frozen=True)
class HubImport(Stage):
    source: EncoderSource
    architecture: Architecture
    texts: Mapping[str, Monolingual]  # to trim the vocabulary to; with none, it stays whole
    subwords: int | None

    name = "import"

    @property
    def summary(self) -> str:
        pieces = f"the pieces of the {' and '.join(self.texts)} text" if self.texts else "all its pieces"
        return f"{self.architecture.encoder_layers} layers of {self.source.name}, with {pieces}"

    @property
    def supervision(self) -> str:
        return self.source.supervision

    def run(self, work: Workspace) -> Facts:
        texts = {language: work.folder_of(text) for language, text in self.texts.items()}
        orthographies = {language: Monolingual.orthography(text) for language, text in texts.items()}
        sentences = (sentence for text in texts.values() for sentence in Monolingual.sample(text))
        torch.manual_seed(0)
        network = import_network(
            self.source.folder, self.architecture, orthographies, sentences if texts else None, self.subwords
        )
        folder.save(network, work.output)
        return {"pieces": len(network.vocabulary.subwords)}
