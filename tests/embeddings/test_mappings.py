from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

from unmt.data.words import WordCorpus
from unmt.embeddings.device import CPU, TorchDevice
from unmt.embeddings.mappings import MuseSettings, ProcrustesSettings, VecMapSettings, induce
from unmt.embeddings.mappings.muse import Discriminator
from unmt.embeddings.mappings.orthogonal import Pairs, fit_orthogonal, random_orthogonal
from unmt.embeddings.seeds import Seeds
from unmt.embeddings.skipgram import VectorSettings, train_vectors
from unmt.embeddings.vectors import Vectors, write_vectors
from unmt.errors import UserError

SIZE = 300


def rotated_spaces(dimension=8, shared=(), size=SIZE, seed=0, turn=None):
    """Word aN translates as bN, which has a similar rank. The numbers in `shared` are spelt alike."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((6, dimension))
    x = centres[rng.choice(6, size, p=np.arange(1, 7) / 21)] + 0.5 * rng.standard_normal((size, dimension))
    rotation = random_orthogonal(dimension, rng)
    if turn is not None:
        rotation = expm(turn * (rotation - rotation.T))
    y = (x + 0.02 * rng.standard_normal(x.shape)) @ rotation
    order = np.argsort(np.arange(1, size + 1) * rng.lognormal(0, 0.5, size))
    a, b = ([str(i) if i in shared else f"{side}{i}" for i in range(size)] for side in "ab")
    return Vectors(a, x.astype(np.float32)), Vectors(b, y.astype(np.float32)).take(order.tolist())


def accuracy(lexicon):
    return np.mean([lexicon.translations(w)[0][0].strip("ab") == w.strip("ab") for w in lexicon.sources])


def test_exact_pairs_give_back_the_rotation():
    rng = np.random.default_rng(0)
    x, rotation, rows = rng.standard_normal((40, 6), np.float32), random_orthogonal(6, rng), np.arange(10)
    np.testing.assert_allclose(fit_orthogonal(x, x @ rotation, Pairs(rows, rows)), rotation, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "shared"),
    [
        (ProcrustesSettings(), range(0, SIZE, 25)),
        (ProcrustesSettings(seeds="numerals"), range(0, SIZE, 25)),
        (VecMapSettings(), ()),
    ],
)
@pytest.mark.parametrize("device", [CPU, TorchDevice("cpu")], ids=["numpy", "torch"])
def test_a_rotated_space_is_recovered(settings, shared, device):
    found = induce(*rotated_spaces(shared=shared), settings, seed=1, device=device)
    assert accuracy(found.forward) > 0.9 and accuracy(found.backward) > 0.9
    assert found.quality > 0.7


def test_adversarial_training_alone_usually_undoes_a_partial_turn():
    def median_accuracy(steps):
        settings = MuseSettings(runs=1, steps=steps, hidden=32, refinements=0, min_quality=0)
        runs = [induce(*rotated_spaces(seed=seed, turn=0.6), settings, seed=1) for seed in range(5)]
        return np.median([accuracy(found.forward) for found in runs])

    assert median_accuracy(1) < 0.3
    assert median_accuracy(500) > 0.9


@pytest.mark.parametrize(
    "settings", [ProcrustesSettings(), VecMapSettings(patience=10), MuseSettings(runs=1, steps=20, hidden=8)]
)
def test_unrelated_spaces_are_refused_and_a_seed_repeats(settings):
    a, b = rotated_spaces(shared=range(10))[0], rotated_spaces(shared=range(10), seed=1)[1]
    with pytest.raises(UserError, match="no mapping between the languages was found"):
        induce(a, b, settings, seed=1)
    first, second = (induce(a, b, replace(settings, min_quality=0), seed=1) for _ in range(2))
    np.testing.assert_array_equal(first.forward.scores, second.forward.scores)


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("settings", [ProcrustesSettings(), VecMapSettings(), MuseSettings(runs=1, steps=2)])
def test_fewer_words_than_dimensions_still_give_a_lexicon(settings, size):
    a, b = rotated_spaces(16, {0}, size)[0], rotated_spaces(16, {0}, size + 2)[1]
    found = induce(a, b, replace(settings, min_quality=0), seed=1)
    assert found.forward.candidates.lengths.tolist() == [size + 2] * size
    assert np.isfinite(found.forward.scores).all()


@pytest.mark.parametrize(
    "settings", [ProcrustesSettings(), VecMapSettings(patience=10), MuseSettings(steps=20, hidden=8)]
)
def test_cased_vector_files_with_seeds_and_phrases(tmp_path, settings):
    for side, vectors in zip("ab", rotated_spaces(), strict=True):
        phrase = vectors.matrix[vectors.index[f"{side}1"]] - vectors.matrix[vectors.index[f"{side}2"]]
        names = [f"{side}1 {side}2", *(word.upper() for word in vectors.phrases)]
        write_vectors(Vectors(names, np.vstack([phrase, vectors.matrix])), tmp_path / side)
    pairs = [(f"a{i}", f"b{i}") for i in range(0, 2 * SIZE, 20)]
    found = induce(tmp_path / "a", tmp_path / "b", settings, 1, Seeds(pairs, [1.0] * len(pairs)))
    assert accuracy(found.forward) > 0.9
    assert found.forward.translations("a1 a2")[0][0] == "b1 b2"


def test_two_corpora_that_share_some_words_give_the_others():
    pytest.importorskip("gensim")
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(60, 0.15), 25) / np.arange(3, 63)
    topics /= topics.sum(axis=1, keepdims=True)

    def corpus(side):
        names = [f"{side}{i}" if i % 2 else str(i) for i in range(60)]
        rows = np.concatenate([rng.choice(60, (120, 10), p=topic) for topic in topics])
        return WordCorpus.from_tokens([names[i] for i in row] for row in rng.permutation(rows))

    vectors = VectorSettings(dimension=16, subsample=0, bigrams=0, min_count=30)
    a, b = (train_vectors(corpus(side), vectors, seed=1) for side in "ab")
    assert accuracy(induce(a, b, ProcrustesSettings(), seed=1).forward) > 0.85


def test_the_discriminators_gradients_match_autograd():
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    network = Discriminator([3, 5, 4, 1], rng)
    batch, labels = rng.standard_normal((6, 3), np.float32), rng.random((6, 1), np.float32)
    leaves = [torch.tensor(array, requires_grad=True) for array in (batch, *network.parameters)]
    values = leaves[0] @ leaves[1] + leaves[2]
    for weight, bias in (leaves[3:5], leaves[5:]):
        values = torch.nn.functional.leaky_relu(values, 0.2) @ weight + bias
    torch.nn.BCEWithLogitsLoss(reduction="sum")(values, torch.tensor(labels)).backward()
    of_batch, of_parameters = network.gradients(batch, labels)
    for ours, leaf in zip([of_batch, *of_parameters], leaves, strict=True):
        np.testing.assert_allclose(ours, leaf.grad, atol=1e-5)


def test_bad_input_is_named():
    a, b = rotated_spaces()
    with pytest.raises(UserError, match="seeds=numerals gives no pair"):
        induce(a, a, ProcrustesSettings(seeds="numerals"), seed=1)
    with pytest.raises(UserError, match=r"differ in dimension: \[4, 8\]"):
        induce(rotated_spaces(4)[0], b, VecMapSettings(), seed=1)
