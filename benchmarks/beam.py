"""Beam-5 translation in torch beside `generate` of transformers, which gets our trained weights in its mBART.

Both are timed from text to text in float32. The peer has batches sorted by length, the quickest of a few sizes,
our rule for ending the search and our limit on length. Its lines are cut for it, off its clock.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch

import unmt
from benchmarks.comparison import Row, Setup
from benchmarks.phrase_inputs import SRC, TGT
from benchmarks.translation_inputs import clocked, in_turns, neural_model, test_sets
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, MASK, POSITIONS, START, length_limits
from unmt.translators import folder
from unmt.translators.network import Network

BEAM, CAPTIONS, NEWS = 5, 500, 100
BATCHES = (16, 32, 64)  # sentences
SAMPLE = 128  # lines on which the peer's batch size is chosen


def run(setup: Setup) -> Iterator[Row]:
    saved = setup.folder / "beam"  # anew, as an older model lacks what saving finds out about stand-ins
    shutil.rmtree(saved, ignore_errors=True)
    model = unmt.load(neural_model(setup))
    model.network.model.cpu()
    folder.save(replace(model, faithful=True), saved)
    peer = Generate(model.network) if find_spec("transformers") else None

    def ours(lines: list[str], faithful: bool) -> tuple[float, list[str]]:
        fresh = replace(unmt.load(saved), beam=BEAM, faithful=faithful)
        fresh.network.model.cpu()
        return clocked(partial(fresh.translate, lines, SRC, TGT))

    for text in test_sets(setup, model, CAPTIONS, NEWS):
        sides = [partial(ours, text.lines, faithful) for faithful in (True, False)]
        if peer:
            batch = min(BATCHES, key=lambda size: clocked(partial(peer, text.pieces[:SAMPLE], size))[0])
            sides.append(partial(clocked, partial(peer, text.pieces, batch)))
        results = in_turns(2, *sides)
        theirs, generated = (results[2][0], text.joined(results[2][1])) if peer else (None, [])
        for guards, (seconds, found) in zip(("on", "off"), results, strict=False):
            quality = f"BLEU {text.bleu(found)}"
            if peer:
                same = sum(a == b for a, b in zip(found, generated, strict=True))
                quality += f" against {text.bleu(generated)}; {same} lines equal"
            work = f"Beam {BEAM} in torch, {text.name}, guards {guards}"
            yield Row(work, "transformers", seconds, theirs, quality)


class Generate:
    def __init__(self, network: Network) -> None:
        import transformers

        shape, self.vocabulary = network.model.shape, network.vocabulary
        name = "MBart" if shape.pre_norm else "Bart"  # the same but for the place of the norms
        sizes = {"layers": (shape.encoder_layers, shape.decoder_layers)}
        sizes |= {"attention_heads": (shape.heads,) * 2, "ffn_dim": (shape.feed_forward,) * 2}
        config = getattr(transformers, f"{name}Config")(
            vocab_size=len(self.vocabulary.subwords),
            d_model=shape.width,
            max_position_embeddings=POSITIONS,
            pad_token_id=MASK,
            bos_token_id=START,
            decoder_start_token_id=START,
            eos_token_id=END,
            forced_eos_token_id=None,
            **{f"encoder_{size}": encoder for size, (encoder, _) in sizes.items()},
            **{f"decoder_{size}": decoder for size, (_, decoder) in sizes.items()},
        )
        self.model = getattr(transformers, f"{name}ForConditionalGeneration")(config).eval()
        self.model.load_state_dict(renamed(network))

    @torch.inference_mode()
    def __call__(self, lines: list[str], batch: int) -> list[str]:
        sources = self.vocabulary.encode(lines, SRC).appended(END)
        order, outputs = np.argsort(-sources.lengths, kind="stable"), [[] for _ in lines]
        for rows in np.split(order, range(batch, len(order), batch)):
            unpadded = [torch.from_numpy(sources[row]).long() for row in rows]
            ids = torch.nn.utils.rnn.pad_sequence(unpadded, batch_first=True, padding_value=MASK)
            found = self.model.generate(
                ids,
                attention_mask=ids != MASK,
                num_beams=BEAM,
                early_stopping=True,
                max_new_tokens=int(length_limits(ids.size(1) - 1)),
            )
            for row, pieces in zip(rows, found.tolist(), strict=True):
                outputs[row] = [piece for piece in pieces if piece not in (START, END, MASK)]
        return self.vocabulary.decode(Ragged.from_rows(outputs), TGT, lines)


def renamed(network: Network) -> dict[str, torch.Tensor]:
    """Our weights as BART names them. Each side's language embedding goes into its positions."""
    ours, languages = network.model.state_dict(), network.vocabulary.languages
    tied = ("model.shared", "model.encoder.embed_tokens", "model.decoder.embed_tokens", "lm_head")
    theirs = {f"{name}.weight": ours["embeddings.tokens.weight"] for name in tied}
    allowed = ours["allowed"][languages.index(TGT)]
    theirs["final_logits_bias"] = ours["output_bias"].masked_fill(~allowed, -torch.inf)[None]
    parts = {
        "cross_attention_norm": "encoder_attn_layer_norm",
        "cross_attention": "encoder_attn",
        "attention_norm": "self_attn_layer_norm",
        "attention": "self_attn",
        "feed_forward_norm": "final_layer_norm",
        "feed_forward.0": "fc1",
        "feed_forward.2": "fc2",
        "query": "q_proj",
        "output": "out_proj",
    }
    for side, language in ("encoder", SRC), ("decoder", TGT):
        positions = (
            ours["embeddings.positions.weight"]
            + ours["embeddings.languages.weight"][languages.index(language)]
        )
        theirs[f"model.{side}.embed_positions.weight"] = torch.cat([positions[:2], positions])  # it skips two
        for name, value in ours.items():
            if name.startswith("embeddings.norm."):
                theirs[name.replace("embeddings.norm", f"model.{side}.layernorm_embedding")] = value
            elif name.startswith(f"{side}_norm."):
                theirs[name.replace(f"{side}_norm", f"model.{side}.layer_norm")] = value
            elif name.startswith(f"{side}."):
                name = name.replace(side, f"model.{side}.layers")
                for old, new in parts.items():
                    name = name.replace(old, new)
                if "key_value" in name:
                    (
                        theirs[name.replace("key_value", "k_proj")],
                        theirs[name.replace("key_value", "v_proj")],
                    ) = value.chunk(2)
                else:
                    theirs[name] = value
    return theirs
