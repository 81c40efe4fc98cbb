import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from unmt.data.orthography import Orthography
from unmt.data.ragged import Ragged
from unmt.data.subwords import END, START, Subwords
from unmt.data.text import normalize
from unmt.encoders import hub
from unmt.encoders.importing import architecture_of, import_network
from unmt.models.packed import Packed
from unmt.models.transformer import Transformer
from unmt.translators.classifier import Classifier, encode_examples
from unmt.translators.network import Network

TEXT = [
    "Der Mann liest (heute) ein Buch, und die Frau-Lehrerin singt!",
    'Muž řekl: "pes běží ☃ do parku".',
    "Der Hund schläft.",
]
CPU = torch.device("cpu")


def imported(folder, sentences=TEXT, limit=None):
    orthographies = {"de": Orthography.learn(TEXT)} if sentences else {}
    return import_network(folder, architecture_of(folder)[0], orthographies, sentences, limit)


def assert_same_states(network, folder):
    tokenizer, model = hub.load_tokenizer(folder), hub.load_model(folder)
    rows = network.vocabulary.encode(TEXT, "de").appended(END)
    states = network.model.encode(Packed.of(rows, 0, CPU))
    for sentence, ours in zip(TEXT, states[: len(rows.values)].split(rows.lengths.tolist()), strict=True):
        theirs = model(**tokenizer(sentence, return_tensors="pt")).last_hidden_state[0, 1:]
        torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


def test_a_stored_import_gives_the_hub_models_states_for_raw_text(hub_folder, tmp_path):
    imported(hub_folder).save(tmp_path)
    assert_same_states(Network.load(tmp_path), hub_folder)


def test_the_head_gives_the_hub_models_probabilities(hub_folder):
    network, tokenizer = imported(hub_folder), hub.load_tokenizer(hub_folder)
    rows, inputs = network.vocabulary.encode(TEXT[2:], "de"), tokenizer(TEXT[2], return_tensors="pt")
    ours = network.model.output_layer()(network.model.encode(Packed.of(rows.appended(END), 0, CPU)))[0]
    theirs = hub.load_model(hub_folder, with_head=True)(**inputs).logits[0, 1]
    words = inputs["input_ids"][0, 1:-2]  # not the full stop, which shares its probability among its spacings
    torch.testing.assert_close(ours[rows.values[:-1]], theirs[words], atol=1e-4, rtol=0)


@pytest.mark.parametrize("texts", [TEXT[2:], [TEXT[2], "Die Frau singt."]], ids=["single", "pair"])
def test_a_classifier_starts_from_the_hub_models_first_state(tiny_hub, texts):
    folder = tiny_hub("bert")
    network = imported(folder, None)
    classifier = Classifier.create(network.model.shape, network.vocabulary, ["a", "b"], len(texts))
    classifier.model.eval().start_from(network.model)
    rows = encode_examples(network.vocabulary, [texts, texts], "")
    theirs = hub.load_model(folder)(**hub.load_tokenizer(folder)(*texts, return_tensors="pt"))
    ours = classifier.model.first_states(rows, 0)
    torch.testing.assert_close(ours, theirs.last_hidden_state[:, 0].expand(2, -1), atol=1e-4, rtol=0)


def test_the_decoder_starts_as_the_encoder_but_for_cross_attention(tiny_hub):
    network = imported(tiny_hub("bert"))
    model = Network.create(replace(network.model.shape, decoder_layers=3), network.vocabulary).model.eval()
    model.start_from(network.model)
    for layer in model.decoder:
        for parameter in layer.cross_attention.output.parameters():
            torch.nn.init.zeros_(parameter)
    rows = Packed.of(network.vocabulary.encode(TEXT, "de").prepended(START), 0, CPU)
    expected = Transformer.encode(network.model, rows, causal=True)[: rows.size]
    torch.testing.assert_close(model.decode(rows, model.encode(rows), rows), expected, atol=1e-4, rtol=0)


@pytest.fixture(scope="module", params=["bert", "xlm-roberta"])
def subwords(request, tiny_hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subwords")
    imported(tiny_hub(request.param)).vocabulary.subwords.save(folder)
    return Subwords.load(folder)


@given(st.text('Mann hž(-."#▁²中文é\u200d', max_size=30) | st.text(max_size=12))
def test_any_text_comes_back_with_its_spaces_and_capitals(subwords, text):
    assert subwords.decode(subwords.encode([normalize(text)])) == [normalize(text)]


def test_pieces_say_what_they_write_and_where_words_start(subwords):
    pieces = subwords.encode(TEXT[2:]).values
    assert "".join(subwords.texts[piece] for piece in pieces) == f" {TEXT[2]}"
    assert subwords.starts_word[pieces].sum() == 3
    assert subwords.decode(Ragged.from_rows([[START, *pieces, END]])) == TEXT[2:]


def test_trimming_keeps_the_pieces_of_the_corpus_up_to_a_limit(hub_folder):
    whole, trimmed, limited = (
        imported(hub_folder, *arguments).vocabulary.subwords for arguments in ([None], [TEXT], [TEXT, 300])
    )
    used = {trimmed.texts[piece] for piece in trimmed.encode(TEXT).values if len(trimmed.texts[piece]) > 2}
    assert used == {text for text in trimmed.texts if len(text) > 2}
    assert set() < used < set(whole.texts)
    assert used.isdisjoint(limited.texts)
    assert limited.decode(limited.encode(TEXT)) == TEXT


def test_an_uncased_model_without_its_head_still_writes_capitals(tiny_hub, tmp_path):
    shutil.copy(tiny_hub("bert") / "vocab.txt", tmp_path)
    hub.load_model(tiny_hub("bert")).save_pretrained(tmp_path)
    vocabulary = hub.load_tokenizer(tiny_hub("bert")).get_vocab()
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=True).save_pretrained(tmp_path)
    network = imported(tmp_path)
    assert_same_states(network, tmp_path)
    subwords = network.vocabulary.subwords
    assert subwords.decode(subwords.encode(TEXT)) == TEXT
    whole = imported(tmp_path, None).vocabulary.subwords
    assert np.array_equal(
        whole.encode(["Der MANN schläft"]).values, whole.encode(["der mann schlaft"]).values
    )
