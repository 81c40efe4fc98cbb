import pytest
import torch
import torch.nn.functional as F

from tests.models.loss import translation_loss
from unmt.data.ragged import Ragged
from unmt.data.subwords import START
from unmt.models.architecture import GruArchitecture
from unmt.models.discriminator import Discriminator
from unmt.models.gru import Bidirectional, Gru
from unmt.models.packed import Packed
from unmt.models.seq2seq import generate

CPU = torch.device("cpu")
SOURCES = Ragged.from_rows([[5, 6, 7, 8, 9], [10], [11, 12, 13]])
TARGETS = Ragged.from_rows([[START, 4, 5, 6], [START, 7, 8, 9], [START, 10, 11, 12]])


@pytest.fixture
def gru():
    torch.manual_seed(0)
    return Gru(GruArchitecture(16, 8, 2, 2, 0.1, frozen_embeddings=True), 24, 2).eval()


@torch.no_grad()
def test_the_encoder_is_torchs_bidirectional_gru_whatever_the_padding():
    ours, theirs = Bidirectional(3, 8), torch.nn.GRU(3, 4, bidirectional=True)
    backward = {f"{name}_reverse": value for name, value in ours.leftward.state_dict().items()}
    theirs.load_state_dict(ours.rightward.state_dict() | backward)
    rows, lengths = torch.randn(3, 6, 3), torch.tensor([6, 1, 4])
    for row, states, length in zip(rows, ours(rows, lengths), lengths, strict=True):
        torch.testing.assert_close(states[:length], theirs(row[:length])[0])


@torch.no_grad()
def test_stepwise_decoding_equals_full_decoding(gru):
    source = Packed.of(SOURCES, 0, CPU)
    full = gru.output_layer(1)(gru.decode(Packed.of(TARGETS, 1, CPU), gru.encode(source), source))
    decoder = gru.start(source, 1, 4)
    steps = [decoder.step(tokens) for tokens in torch.from_numpy(TARGETS.values).long().view(3, 4).T]
    torch.testing.assert_close(torch.stack(steps, 1).flatten(0, 1), full)


def test_a_sentence_does_not_depend_on_its_batch(gru):
    alone = [SOURCES.take([row]) for row in range(3)]
    losses = [translation_loss(gru, rows, 0, rows, 1) for rows in (SOURCES, *alone)]
    torch.testing.assert_close(losses[0], sum(losses[1:]))
    beams = [[row.tolist() for row in generate(gru, rows, 0, 1, 3)] for rows in (SOURCES, *alone)]
    assert beams[0] == [rows[0] for rows in beams[1:]]


def test_one_direction_trains_exactly_the_weights_that_are_not_frozen(gru):
    gru.train_to_write({1})
    with torch.autocast("cpu", torch.bfloat16):
        translation_loss(gru.train(), generate(gru, SOURCES, 1, 0, 1), 0, SOURCES, 1).backward()
    assert all(p.requires_grad == (p.grad is not None) for p in gru.parameters())
    assert gru.embeddings.pieces.grad is None and gru.decoders[1].output_bias.grad is not None


def test_each_language_has_its_own_vector_or_else_the_others(gru):
    vectors = F.normalize(torch.randn(2, 24, 8), dim=2)
    vectors[0, 5] = vectors[:, 6] = 0
    gru.start_from_vectors(vectors)
    table = F.normalize(gru.embeddings.pieces, dim=2)
    torch.testing.assert_close(table[:, 7], vectors[:, 7])
    torch.testing.assert_close(table[0, 5], vectors[1, 5])
    assert table[:, 6].any()


def test_discriminator_and_encoder_pull_against_each_other():
    torch.manual_seed(0)
    discriminator, states = Discriminator(4), torch.randn(9, 4, requires_grad=True)
    own, fooling = discriminator.losses(states, second=True)
    own.backward()
    assert states.grad is None and all(p.grad is not None for p in discriminator.parameters())
    discriminator.zero_grad()
    fooling.backward()
    assert all(p.grad is None for p in discriminator.parameters())
    assert discriminator.losses(states - 0.1 * states.grad, second=True)[0] > own
