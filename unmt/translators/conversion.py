"""One direction of our Transformer in CTranslate2's layout.

That has no language embeddings, so each side's is added to its position table. The decoder keeps only the pieces
that the target language may be written with.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from numpy.typing import NDArray

from unmt.data.subwords import START, UNKNOWN
from unmt.models.transformer import Transformer
from unmt.translators.engine import NEVER


class _Weights:
    """Reads our parameters by name. It gives copies, as CTranslate2 quantises in place."""

    def __init__(self, model: Transformer) -> None:
        self.state = model.state_dict()

    def __getitem__(self, name: str) -> NDArray:
        return self.state[name].cpu().numpy().copy()

    def linear(self, spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([self[f"{name}.bias"] for name in names])

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def stack(self, spec: Any, name: str, embeddings: str, language: int) -> None:
        """All of an encoder or a decoder but its tokens."""
        spec.scale_embeddings = False
        spec.position_encodings.encodings = (
            self[f"{embeddings}.positions.weight"] + self[f"{embeddings}.languages.weight"][language]
        )
        self.norm(spec.layernorm_embedding, f"{embeddings}.norm")
        if spec.pre_norm:
            self.norm(spec.layer_norm, f"{name}_norm")
        for number, layer in enumerate(spec.layer):
            own = f"{name}.{number}.attention"
            self.linear(layer.self_attention.linear[0], f"{own}.query", f"{own}.key_value")
            self.linear(layer.self_attention.linear[1], f"{own}.output")
            self.norm(layer.self_attention.layer_norm, f"{own}_norm")
            if name == "decoder":
                cross = f"{name}.{number}.cross_attention"
                for linear, part in zip(
                    layer.attention.linear, ("query", "key_value", "output"), strict=True
                ):
                    self.linear(linear, f"{cross}.{part}")
                self.norm(layer.attention.layer_norm, f"{cross}_norm")
            feed_forward = f"{name}.{number}.feed_forward"
            self.linear(layer.ffn.linear_0, f"{feed_forward}.0")
            self.linear(layer.ffn.linear_1, f"{feed_forward}.2")
            self.norm(layer.ffn.layer_norm, f"{feed_forward}_norm")


def convert(
    model: Transformer, pieces: Sequence[str], src: int, tgt: int, quantization: str
) -> TransformerSpec:
    """`pieces` are the vocabulary's names for its ids. The result is ready to save."""
    shape, weights = model.shape, _Weights(model)
    spec = TransformerSpec.from_config(
        (shape.encoder_layers, shape.decoder_layers),
        shape.heads,
        pre_norm=shape.pre_norm,
        activation=Activation.GELU,
        layernorm_embedding=True,
    )
    spec.config.layer_norm_epsilon, spec.config.add_source_eos = shape.norm_epsilon, True

    weights.stack(spec.encoder, "encoder", "embeddings", src)
    spec.encoder.embeddings[0].weight = weights["embeddings.tokens.weight"]
    spec.register_source_vocabulary(list(pieces))

    embeddings = "embeddings" if shape.shared_embeddings else "decoder_embeddings"
    allowed = weights["allowed"][tgt]
    kept = np.union1d(np.flatnonzero(allowed), [UNKNOWN, START])  # a vocabulary must have these two
    weights.stack(spec.decoder, "decoder", embeddings, tgt)
    for tied in (spec.decoder.embeddings, spec.decoder.projection):
        tied.weight = weights[f"{embeddings}.tokens.weight"][kept]
    spec.decoder.projection.bias = np.where(allowed, weights["output_bias"], NEVER)[kept]
    spec.register_target_vocabulary([pieces[piece] for piece in kept.tolist()])

    spec.validate()
    spec.optimize(quantization)
    return spec
