import json
import shutil
from functools import cache

import numpy as np
import pytest
import torch

from unmt.corpora.demo import generate
from unmt.data.orthography import Orthography
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, Subwords
from unmt.data.vocabulary import Vocabulary
from unmt.data.words import lower_tokens
from unmt.encoders import base, hub
from unmt.encoders.importing import architecture_of, import_network
from unmt.encoders.source import EncoderSource
from unmt.errors import UserError
from unmt.hardware import Hardware
from unmt.models.architecture import Architecture, GruArchitecture
from unmt.models.packed import Packed
from unmt.translators import folder as model_folder
from unmt.translators.network import Network

TEXT = generate(40, 3)
GERMAN = TEXT["de"]
ORTHOGRAPHIES = {language: Orthography.learn(TEXT[language]) for language in ("cs", "de")}
OWN = {"transformer": Architecture(16, 2, 32, 3, 0, True), "gru": GruArchitecture(16, 8, 3, 1, 0.1, False)}


def load(folder, precision="32-true"):
    return EncoderSource.find(str(folder), "model").load(Hardware("cpu", precision=precision))


@pytest.fixture(scope="module")
def folders(tmp_path_factory, tiny_hub):
    """Gives the folder of a tiny model of ours, or of the hub's."""

    @cache
    def folder_of(kind):
        if kind not in OWN:
            return tiny_hub(kind)
        torch.manual_seed(0)
        vocabulary = Vocabulary(Subwords.learn(TEXT["cs"] + GERMAN, 500), ORTHOGRAPHIES)
        folder = tmp_path_factory.mktemp(kind)
        model_folder.save(Network.create(OWN[kind], vocabulary), folder)
        return folder

    return folder_of


@pytest.fixture(params=["bert", "xlm-roberta", "transformer"])
def encoder(request, folders):
    return load(folders(request.param))


def test_batches_give_the_means_of_the_hub_models_own_states(hub_folder, monkeypatch):
    monkeypatch.setattr(base, "BLOCK", 25)
    monkeypatch.setitem(base.BATCH_TOKENS, "cpu", 200)
    tokenizer, model = hub.load_tokenizer(hub_folder), hub.load_model(hub_folder)
    vectors = load(hub_folder).embed(GERMAN, "de").sentences
    for row, sentence in enumerate(GERMAN):
        with torch.no_grad():
            states = model(tokenizer(sentence, return_tensors="pt").input_ids, output_hidden_states=True)
        expected = torch.cat(states.hidden_states)[:, 1:-1].mean(1)
        np.testing.assert_allclose(vectors[:, row], expected, atol=1e-5)


@pytest.mark.parametrize("kind", OWN)
def test_our_last_layer_is_what_the_decoder_reads(kind, folders):
    network = Network.load(folders(kind))
    vectors = load(folders(kind)).sentence_vectors(GERMAN, "de", 3)
    for vector, sentence in zip(vectors, GERMAN, strict=True):
        pieces = network.vocabulary.encode([sentence], "de")
        with torch.no_grad():
            states = network.model.encode(Packed.of(pieces.appended(END), 1, torch.device("cpu")))
        np.testing.assert_allclose(vector, states[: len(pieces.values)].mean(0), atol=1e-5)


def test_an_imported_network_gives_the_hub_models_vectors(hub_folder, tmp_path):
    network = import_network(hub_folder, architecture_of(hub_folder)[0], ORTHOGRAPHIES, GERMAN)
    model_folder.save(network, tmp_path)
    words = list(dict.fromkeys(lower_tokens(" ".join(GERMAN))))
    ours, theirs = (load(folder).embed(GERMAN, "de", words=words) for folder in (tmp_path, hub_folder))
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_hybrid_folder_gives_its_network_and_a_phrase_based_one_has_none(folders, tmp_path):
    shutil.copytree(folders("transformer"), tmp_path / "neural")
    index = {"format": model_folder.FORMAT, "files": {}}
    (tmp_path / model_folder.INDEX).write_text(json.dumps(index | {"kind": "hybrid"}))
    inner, outer = (load(f).sentence_vectors(GERMAN, "de", 2) for f in (tmp_path / "neural", tmp_path))
    np.testing.assert_array_equal(outer, inner)
    (tmp_path / model_folder.INDEX).write_text(json.dumps(index | {"kind": "phrase_based"}))
    with pytest.raises(UserError, match="is a phrase_based model"):
        load(tmp_path)


def test_chosen_layers_equal_those_of_a_whole_pass(encoder):
    whole = encoder.embed(GERMAN, "de").sentences
    np.testing.assert_array_equal(encoder.embed(GERMAN, "de", [2, 0]).sentences, whole[[2, 0]])
    with pytest.raises(UserError, match="no layer 4; its layers are 0 to 3"):
        encoder.embed(GERMAN, "de", [4])


def test_later_layers_do_not_run(tiny_hub):
    encoder, ran = load(tiny_hub("bert")), set()
    for number, layer in enumerate(encoder.layers, 1):
        layer.register_forward_hook(lambda *_, number=number: ran.add(number))
    encoder.sentence_vectors(GERMAN, "de", 2)
    assert ran == {1, 2}


def test_a_long_line_counts_whole_and_a_blank_one_is_zero(encoder):
    short = [
        pieces.text
        for pieces in encoder.split(["der", "die", "a", "s", "v", "na", "se"], "de")
        if len(pieces.ids) == 1
    ]
    half, other = (" ".join([word] * encoder.longest) for word in short[-2:])
    vectors = encoder.sentence_vectors([half, "", other, f"{half} {other}"], "de", 3)
    np.testing.assert_allclose(vectors[3], (vectors[0] + vectors[2]) / 2, atol=1e-4)
    assert not vectors[1].any() and not encoder.sentence_vectors([""], "de", 1).any()
    assert encoder.sentence_vectors([], "de", 1).shape == (0, encoder.width)


def test_a_word_is_the_mean_of_its_pieces_over_its_occurrences(encoder):
    sentences = [*GERMAN[:5], "☃ der ☃☃ Zwergotter der"]
    words = [*dict.fromkeys(token for line in sentences for token in lower_tokens(line)), "absent"]
    seen = {word: [] for word in words}
    for pieces in encoder.split(sentences, "de"):
        with torch.no_grad():
            *_, states = encoder.states(Ragged.from_rows([pieces.ids]), "de")
        chunks = pieces.text.removesuffix(".").split()
        starts = [" ".join(chunks[: n + 1]) for n in range(len(chunks))]
        ends = [0, *(len(start.ids) for start in encoder.split(starts, "de"))]
        for chunk, start, end in zip(chunks, ends, ends[1:], strict=False):
            seen.get(chunk.lower(), []).append(states[start:end].mean(0))
    vectors = encoder.embed(sentences, "de", [3], words)
    for word, vector, count in zip(words, vectors.words[0], vectors.occurrences, strict=True):
        if word.isalpha() and word != "absent":
            assert count == len(seen[word]) > 0
            np.testing.assert_allclose(vector, torch.stack(seen[word]).mean(0), atol=1e-5, err_msg=word)
    assert vectors.occurrences[-1] == 0 and not vectors.words[0, -1].any()


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_special_tokens_in_a_sentence_are_text(tiny_hub, family):
    encoder = load(tiny_hub(family))
    assert encoder.tokenizer.sep_token_id not in encoder.split(["der [SEP] die </s>"], "de")[0].ids


def test_a_config_neither_changes_the_vectors_nor_opens_a_pickle(tiny_hub, tmp_path):
    folder = shutil.copytree(tiny_hub("bert"), tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_implementation": "eager"}))
    vectors = [load(path).sentence_vectors(GERMAN, "de", 3) for path in (tiny_hub("bert"), folder)]
    np.testing.assert_allclose(*vectors, atol=1e-6)
    (folder / "config.json").write_text(json.dumps(config | {"transformers_weights": "adapter_model.bin"}))
    with pytest.raises(UserError, match="pickled weights are never read"):
        load(folder)


@pytest.mark.parametrize("kind", ["distilbert", "transformer"])
def test_bfloat16_is_close(kind, folders):
    folder = folders(kind)
    exact, fast = (load(folder, p).sentence_vectors(GERMAN, "de", 3) for p in ("32-true", "bf16-mixed"))
    assert 0 < np.linalg.norm(exact - fast) < 0.02 * np.linalg.norm(exact)
