from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.models.loss import translation_loss
from unmt.data.ragged import Ragged
from unmt.data.subwords import START
from unmt.models.layers import Dropout
from unmt.models.linear import linear
from unmt.models.muon import Muon, orthogonalize
from unmt.models.output import ALIGNMENT, OutputLayer
from unmt.models.packed import Packed
from unmt.models.seq2seq import generate
from unmt.models.transformer import Transformer

CPU = torch.device("cpu")
SOURCES = Ragged.from_rows([[5, 6, 7, 8, 9], [10], [11, 12, 13]])
TARGETS = Ragged.from_rows([[START, 4, 5, 6], [START, 7, 8, 9], [START, 10, 11, 12]])


@torch.no_grad()
def test_cached_decoding_equals_full_decoding(model):
    source = Packed.of(SOURCES, 0, CPU)
    full = model.output_layer(1)(model.decode(Packed.of(TARGETS, 1, CPU), model.encode(source), source))
    decoder = model.start(source, 1, 4)
    steps = [decoder.step(tokens) for tokens in torch.from_numpy(TARGETS.values).long().view(3, 4).T]
    torch.testing.assert_close(torch.stack(steps, 1).flatten(0, 1), full, atol=1e-4, rtol=1e-4)


def test_a_batch_has_the_loss_and_gradient_of_its_sentences(model):
    def measure(batches):
        model.zero_grad()
        loss = sum(
            translation_loss(model, SOURCES.take(rows), 0, SOURCES.take(rows), 1, 0.1) for rows in batches
        )
        loss.backward()
        return [loss, *(parameter.grad for parameter in model.parameters())]

    torch.testing.assert_close(measure([[0, 1, 2]]), measure([[0], [1], [2]]), atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_post_norm_layers_compute_what_berts_do(model):
    """torch's own encoder layer is BERT's, so its weights can be loaded by renaming."""
    layer = model.encoder[0]
    reference = torch.nn.TransformerEncoderLayer(
        16, 2, 32, 0.0, "gelu", batch_first=True, norm_first=layer.pre_norm
    )
    for kind in ("weight", "bias"):
        joined = torch.cat([getattr(layer.attention.query, kind), getattr(layer.attention.key_value, kind)])
        getattr(reference.self_attn, f"in_proj_{kind}").copy_(joined)
    reference.self_attn.out_proj, reference.linear1, reference.linear2 = (
        layer.attention.output,
        *layer.feed_forward[::2],
    )
    layout = Packed.of(SOURCES.take([0]), 0, CPU)
    states = torch.randn(len(layout.tokens), 16)
    torch.testing.assert_close(
        layer(states, layout, False)[:5], reference(states[None, :5])[0], atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize(("smoothing", "alignment"), [(0.0, 1), (0.1, 1), (0.1, 64)])
def test_blocked_loss_equals_cross_entropy(smoothing, alignment, monkeypatch):
    monkeypatch.setitem(ALIGNMENT, "cpu", alignment)
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (5000, 8), (5000,))]
    columns = torch.randint(5000, (600,))
    spread = (rows.repeat_interleave(2, dim=0) for rows in inputs[1:])
    layer = OutputLayer.over(torch.arange(10_000) % 2 == 0, *spread)
    torch.testing.assert_close(layer(inputs[0]), F.linear(*inputs))
    ours = layer.loss(inputs[0], 2 * columns, smoothing)
    theirs = F.cross_entropy(F.linear(*inputs), columns, reduction="sum", label_smoothing=smoothing)
    results = [(loss, *torch.autograd.grad(loss / 3, inputs)) for loss in (ours, theirs)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_back_translating_under_autocast_leaves_every_weight_trainable(model):
    with torch.autocast("cpu", torch.bfloat16):
        translation_loss(model.train(), generate(model, SOURCES, 1, 0, 1), 0, SOURCES, 1).backward()
    assert model.training
    assert [name for name, p in model.named_parameters() if p.grad is None] == []


def test_pretrained_layers_start_both_encoder_and_decoder(model):
    pretrained = Transformer(replace(model.shape, decoder_layers=0), 24, 2)
    model.start_from(pretrained)
    for layer in (model.encoder[1], model.decoder[1]):
        assert torch.equal(layer.attention.query.weight, pretrained.encoder[1].attention.query.weight)
    assert torch.equal(model.embeddings.tokens.weight, pretrained.embeddings.tokens.weight)


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.1)(torch.ones(1001, 99))
    assert (kept == 0).float().mean().item() == pytest.approx(0.1, abs=0.01)
    assert kept.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")
@pytest.mark.parametrize("shape", [(32, 5, 3), (64, 4, 1), (32, 1, 64)])
def test_onednn_gives_torchs_product_and_gradients(monkeypatch, shape):
    monkeypatch.setattr("unmt.models.linear._onednn_is_faster", lambda: True)
    monkeypatch.setattr("unmt.models.linear.WORTH_RECORDING", 0)
    torch.manual_seed(0)
    rows, width, outputs = shape
    inputs = [torch.randn(size, requires_grad=True) for size in ((rows, width), (outputs, width), outputs)]
    ours, theirs = linear(*inputs), F.linear(*inputs)
    torch.testing.assert_close(ours, theirs)
    for errors in torch.randn(rows, outputs), torch.ones(()).expand(rows, outputs):
        found, wanted = (torch.autograd.grad(y, inputs, errors, retain_graph=True) for y in (ours, theirs))
        torch.testing.assert_close(found, wanted)


def test_muon_orthogonalises_and_fits_a_linear_map():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalize(torch.randn(3, 8, 20)))
    assert values.min() > 0.6 and values.max() < 1.25
    layer, inputs = torch.nn.Linear(4, 6), torch.randn(50, 4)
    optimizer = Muon([layer.weight], [layer.bias], torch.float32, weight_decay=0)
    for rate in np.linspace(0.1, 0, 300):
        for group in optimizer.param_groups:
            group["lr"] = float(rate)
        optimizer.zero_grad()
        (loss := F.mse_loss(layer(inputs), inputs[:, :1].expand(50, 6) + 1)).backward()
        optimizer.step()
    assert loss < 1e-3


def test_the_loss_in_bfloat16_is_near_that_in_float32():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (3000, 8), (3000,))]
    layer, targets = OutputLayer(torch.arange(3000), *inputs[1:]), torch.randint(3000, (600,))
    results = []
    for half in (True, False):
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            loss = layer.loss(inputs[0], targets, 0.1)
        results.append((loss, *torch.autograd.grad(loss, inputs)))
    for rough, exact in zip(*results, strict=True):
        assert (rough - exact).norm() < 0.02 * exact.norm()
