"""A hub encoder as one of our own networks: the same function of the same text, with no need of transformers."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from unmt.data.hub_subwords import HubSubwords
from unmt.data.orthography import Orthography
from unmt.data.subwords import POSITIONS
from unmt.data.vocabulary import Vocabulary
from unmt.encoders import hub
from unmt.errors import UserError
from unmt.models.architecture import Architecture
from unmt.translators.network import Network

# The modules of a layer, by our names and by theirs.
_OURS = "attention.query key value attention.output attention_norm feed_forward.0 feed_forward.2 feed_forward_norm"
_BERT = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
_DISTILBERT = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
)
_HEADS = {
    "bert": ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"),
    "distilbert": ("vocab_transform", "vocab_layer_norm"),
} | dict.fromkeys(hub.ROBERTAS, ("lm_head.dense", "lm_head.layer_norm"))


def architecture_of(folder: Path) -> tuple[Architecture, int]:
    """A hub model's shape, and its number of pieces."""
    config = hub.load_config(folder)
    distilled = config.model_type == "distilbert"
    activation = config.activation if distilled else config.hidden_act
    if activation != "gelu" or getattr(config, "position_embedding_type", "absolute") != "absolute":
        raise UserError(f"{folder}: only models with GELU and absolute positions can be imported")
    shape = Architecture(
        width=config.hidden_size,
        heads=config.num_attention_heads,
        feed_forward=config.hidden_dim if distilled else config.intermediate_size,
        encoder_layers=config.num_hidden_layers,
        decoder_layers=0,
        pre_norm=False,
        norm_epsilon=1e-12 if distilled else config.layer_norm_eps,
        bert=True,
    )
    return shape, config.vocab_size


def import_network(
    folder: Path,
    shape: Architecture,
    orthographies: dict[str, Orthography],
    sentences: Iterable[str] | None,
    limit: int | None = None,
) -> Network:
    """The lowest `shape.encoder_layers` layers, with at most `limit` pieces of `sentences`, or with all pieces."""
    subwords, rows = whole_vocabulary(folder)
    shares = np.ones(len(rows))
    if sentences is not None:
        subwords, origins, counts = subwords.trimmed(sentences, limit)
        rows, weights = rows[origins], np.array(counts) + 0.1
        shares = weights / np.bincount(rows, weights)[rows]  # a hub piece's variants divide its probability
    try:
        model, has_head = hub.load_model(folder, with_head=True), True
    except UserError:  # saved without the head, which then starts at random
        model, has_head = hub.load_model(folder), False
    if rows.max() >= model.config.vocab_size:
        raise UserError(f"{folder}: the tokenizer has more pieces than the model")

    network = Network.create(shape, Vocabulary(subwords, orthographies))
    state = network.model.state_dict()
    state["output_bias"].copy_(torch.from_numpy(np.log(shares)))
    state["embeddings.languages.weight"].zero_()
    with torch.no_grad():
        for name, weight in (*_embeddings(model, rows), *_layers(model, shape.encoder_layers)):
            state[name].copy_(weight)
        if has_head:
            for ours, theirs in zip(("head.0", "head.2"), _HEADS[model.config.model_type], strict=True):
                network.model.get_submodule(ours).load_state_dict(model.get_submodule(theirs).state_dict())
            state["output_bias"] += model.get_output_embeddings().bias[rows]
    network.model.eval()
    return network


def whole_vocabulary(folder: Path) -> tuple[HubSubwords, np.ndarray]:
    """The whole vocabulary, and the hub's id for each of ours."""
    tokenizer = hub.load_tokenizer(folder)
    backend, special = tokenizer.backend_tokenizer, set(tokenizer.all_special_ids)
    model = json.loads(backend.to_str())["model"]
    if model["type"] == "WordPiece":
        ids = {token: i for token, i in model["vocab"].items() if i not in special}
        rows, scores = list(ids.values()), None
        pieces = [token[2:] if token.startswith("##") and token[2:] else f" {token}" for token in ids]
    elif model["type"] == "Unigram":
        rows = [i for i in range(len(model["vocab"])) if i not in special]
        pieces = [model["vocab"][i][0].replace("\u2581", " ") for i in rows]
        scores = [model["vocab"][i][1] for i in rows]
    else:
        raise UserError(f"{folder} has a {model['type']} tokenizer; WordPiece and Unigram can be imported")
    folds = {}
    for character in map(chr, range(0x21, 0x10000)) if backend.normalizer else ():
        if unicodedata.category(character) not in ("Cn", "Co", "Cs"):  # unassigned, private, surrogate
            normal = backend.normalizer.normalize_str(character)
            if (normal := normal if scores else normal.strip()) != character:  # BERT pads Han with spaces
                folds[character] = normal
    specials = [getattr(tokenizer, f"{role}_token_id") for role in ("unk", "cls", "sep", "mask")]
    return HubSubwords(pieces, scores, folds), np.array(specials + [tokenizer.unk_token_id] * 256 + rows)


def _embeddings(model: Any, rows: np.ndarray) -> Iterator[tuple[str, Tensor]]:
    tables, config = model.base_model.embeddings, model.config
    first = hub.first_position(config)
    places = (first + torch.arange(POSITIONS)).clamp(max=config.max_position_embeddings - 1)
    positions = tables.position_embeddings.weight[places]
    if hasattr(tables, "token_type_embeddings"):
        segments = tables.token_type_embeddings.weight[:2]
        positions = positions + segments[0]
        yield "second_segment", segments[-1] - segments[0]
    yield "embeddings.positions.weight", positions
    yield "embeddings.tokens.weight", tables.word_embeddings.weight[rows]
    yield from tables.LayerNorm.named_parameters("embeddings.norm")


def _layers(model: Any, count: int) -> Iterator[tuple[str, Tensor]]:
    distilled = model.config.model_type == "distilbert"
    names = dict(zip(_OURS.split(), (_DISTILBERT if distilled else _BERT).split(), strict=True))
    for number, layer in enumerate(hub.layers_of(model)[:count]):
        for kind in ("weight", "bias"):
            weights = {ours: layer.get_parameter(f"{theirs}.{kind}") for ours, theirs in names.items()}
            weights["attention.key_value"] = torch.cat([weights.pop("key"), weights.pop("value")])
            yield from ((f"encoder.{number}.{name}.{kind}", weight) for name, weight in weights.items())
