"""Drives XLM's own models, data sets and trainers from an unchanged checkout, on any device.

XLM was written for CUDA, apex and PyTorch 1. `_import` stands in for what has gone since. Half precision is
PyTorch's bfloat16 autocast, as it is for us.
"""

import inspect
import sys
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from unmt.data.ragged import Ragged
from unmt.errors import UserError
from unmt.models.architecture import Architecture

RESERVED = ["<s>", "</s>", "<pad>", "<unk>", *(f"<special{i}>" for i in range(10))]  # XLM's first ids
EOS, PAD, UNK, MASK = 1, 2, 3, 5
OPTIONS = "--gelu_activation true --word_shuffle 3 --word_dropout 0.1 --word_blank 0.1 --attention_dropout 0"


@cache
def _import(checkout: Path) -> ModuleType:
    if not (checkout / "xlm").is_dir():
        raise UserError(f"--xlm: {checkout} is not a checkout of facebookresearch/XLM")
    sys.path.insert(0, str(checkout))
    sys.modules["apex"] = ModuleType("apex")
    inspect.getargspec = inspect.getfullargspec
    torch.Tensor.byte = torch.Tensor.bool  # it only makes masks this way
    warnings.filterwarnings("ignore", module="xlm|torch.autograd")
    spec = spec_from_file_location("xlm_train", checkout / "train.py")
    spec.loader.exec_module(train := module_from_spec(spec))
    return train


class Xlm:
    """A language model or, if `shape` has decoder layers, a translator. `corpora` has ids below `pieces`."""

    def __init__(
        self,
        checkout: Path,
        shape: Architecture,
        corpora: Mapping[str, Ragged],
        pieces: int,
        options: str,
        device: str = "cpu",
        half: bool = False,
    ) -> None:
        train = _import(checkout)
        from xlm import trainer
        from xlm.data.dataset import Dataset, StreamDataset
        from xlm.data.dictionary import Dictionary
        from xlm.model.transformer import TransformerModel

        self.device, self.half, self.languages = device, half, list(corpora)
        a, b = self.languages
        self.round_trips = [(a, b, a), (b, a, b)]
        sizes = f"--emb_dim {shape.width} --n_heads {shape.heads} --n_layers {shape.encoder_layers}"
        given = f"{OPTIONS} {sizes} --dropout {shape.dropout} --lgs {a}-{b} {options}"
        self.params = params = train.get_parser().parse_args(given.split())
        with tempfile.TemporaryDirectory() as nothing:
            params.data_path = params.dump_path = nothing
            train.check_data_params(params)
        params.ae_steps, params.bt_steps, params.multi_gpu = self.languages, self.round_trips, False
        train.check_model_params(params)
        params.n_words, params.eos_index, params.pad_index = len(RESERVED) + pieces, EOS, PAD
        params.mask_index = MASK

        words = [*RESERVED, *map(str, range(pieces))]
        numbers = {word: number for number, word in enumerate(words)}
        dictionary = Dictionary(dict(enumerate(words)), numbers, dict.fromkeys(words, 1))
        data: dict[str, Any] = {"dico": dictionary, "mono": {}, "mono_stream": {}, "para": {}}
        for language, corpus in corpora.items():
            rows = Ragged(corpus.values + len(RESERVED), corpus.offsets).appended(EOS)
            places = np.stack([rows.offsets[:-1], rows.offsets[1:] - 1], axis=1)
            data["mono"][language] = {"train": Dataset(rows.values, places, params)}
            stream = StreamDataset(rows.values, places, params.batch_size, params)
            data["mono_stream"][language] = {"train": stream}
        self.pad = data["mono"][a]["train"].batch_sentences

        trainer.to_cuda = lambda *tensors: [x if x is None else x.to(device) for x in tensors]
        self.encoder = TransformerModel(params, dictionary, is_encoder=True, with_output=True).to(device)
        if shape.decoder_layers:
            self.decoder = TransformerModel(params, dictionary, is_encoder=False, with_output=True).to(device)
            self.trainer = trainer.EncDecTrainer(self.encoder, self.decoder, data, params)
            # Weights that autocast has cast without a gradient must not serve the training step.
            generate = self.decoder.generate
            self.decoder.generate = lambda *a, **k: (generate(*a, **k), torch.clear_autocast_cache())[0]
        else:
            self.trainer = trainer.SingleTrainer(self.encoder, data, params)

    def start_from(self, language_model: "Xlm") -> None:
        for side in (self.encoder, self.decoder):
            side.load_state_dict(language_model.encoder.state_dict(), strict=False)

    def precision(self) -> AbstractContextManager:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.half)

    def mask_and_predict(self) -> None:
        scatter = torch.Tensor.masked_scatter
        torch.Tensor.masked_scatter = lambda x, mask, values: scatter(x, mask.bool(), values)
        for language in self.languages:
            with self.precision():
                self.trainer.mlm_step(language, None, 1)
        torch.Tensor.masked_scatter = scatter
        self.trainer.iter()

    def denoise_and_back_translate(self, denoising_weight: float = 1) -> None:
        for language in self.languages:
            with self.precision():
                self.trainer.mt_step(language, language, denoising_weight)
        for round_trip in self.round_trips:
            with self.precision():
                self.trainer.bt_step(*round_trip, 1)
        self.trainer.iter()

    def batch(self, rows: Ragged) -> tuple[torch.Tensor, torch.Tensor]:
        return self.pad([row + len(RESERVED) for row in rows])

    @torch.no_grad()
    def translate(self, sources: Ragged, src: str, tgt: str) -> Ragged:
        """Greedily, as XLM validates."""
        self.encoder.eval()
        self.decoder.eval()
        tokens, lengths = self.batch(sources)
        languages = torch.full_like(tokens, self.params.lang2id[src])
        memory = self.encoder("fwd", x=tokens, lengths=lengths, langs=languages, causal=False).transpose(0, 1)
        output, _ = self.decoder.generate(
            memory, lengths, self.params.lang2id[tgt], int(1.5 * len(tokens) + 10)
        )
        return Ragged.from_rows(row[row >= 0] for row in output.T.numpy() - len(RESERVED))
