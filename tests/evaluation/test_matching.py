import numpy as np
import torch

from unmt.embeddings.device import Device
from unmt.embeddings.retrieval import csls
from unmt.evaluation import matching
from unmt.evaluation.probe import AlignedText, match_layers
from unmt.evaluation.probe_plots import principal_plane

CPU = torch.device("cpu")


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def test_blocks_find_what_the_whole_matrix_gives(monkeypatch):
    monkeypatch.setattr(matching, "CPU_BLOCK", 200)
    x, y = normal(0, 37, 8), normal(1, 29, 8)
    cosines = matching.centred(x) @ matching.centred(y).T
    for both_ways, scores in zip(
        matching.centred_neighbours(x, y, 4, CPU), (cosines, csls(cosines)), strict=True
    ):
        for found, matrix in zip(both_ways, (scores, scores.T), strict=True):
            expected = Device().top_k(matrix, 4)
            np.testing.assert_array_equal(found.indices[:, :4], expected.indices)
            np.testing.assert_allclose(found.scores[:, :4], expected.scores, atol=1e-5)


def test_centring_takes_away_a_languages_offset():
    meanings = normal(0, 50, 16)
    text = AlignedText.of({language: [str(i) for i in range(50)] for language in "ab"})
    vectors = {"a": np.stack([meanings, meanings]), "b": np.stack([meanings, meanings + 20 * normal(1, 16)])}
    accuracies = match_layers(text, vectors, CPU)
    assert accuracies["accuracy"]["b-a"][0] == 100 and accuracies["accuracy"]["b-a"][1] < 20
    assert accuracies["accuracy_centred"] == {"a-b": [100, 100], "b-a": [100, 100]}
    assert accuracies["accuracy_centred_csls"] == accuracies["accuracy_centred"]


def test_any_translation_of_a_repeated_line_is_right_and_blank_lines_are_left_out():
    text = AlignedText.of(
        {"en": ["thanks", "", "thanks", "dog", "cat"], "de": ["danke", "leer", "dank", "Hund", "Katze"]}
    )
    assert text.numbers == [1, 3, 4, 5] and text.first_lines("en") == [1, 4, 5]
    english = np.array([[[1, 0, 0], [0, 1, 0], [0, 0.9, 1]]], np.float32)
    german = np.array([[[1, 0.1, 0], [1, 0, 0], [0, 1, 0.1], [0, -1, 1]]], np.float32)
    accuracy = match_layers(text, {"en": english, "de": german}, CPU)["accuracy"]
    assert accuracy == {"en-de": [75], "de-en": [100]}  # only cat goes wrong


def test_an_encoder_that_gives_one_vector_for_all_scores_chance():
    text = AlignedText.of({language: [str(i) for i in range(20)] for language in "ab"})
    accuracies = match_layers(text, dict.fromkeys("ab", np.ones((1, 20, 4), np.float32)), CPU)
    assert [curve for curves in accuracies.values() for curve in curves.values()] == [[5]] * 6


def test_the_principal_plane_keeps_the_two_widest_directions():
    plane, share = principal_plane(normal(0, 2000, 4) * np.float32([1, 3, 1, 5]) + 7)
    np.testing.assert_allclose(plane.std(axis=0), [5, 3], rtol=0.05)
    assert abs(share - 34 / 36) < 0.01
