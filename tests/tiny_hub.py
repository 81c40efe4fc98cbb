"""Tiny random models laid out as the hub's are, with tokenizers made from the demo text. Nothing is downloaded."""

import io
import re
from collections import Counter
from functools import cache

import pytest

from unmt.corpora.demo import generate

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
POSITIONS = 512


def demo_text():
    return [line for lines in generate(400, 0).values() for line in lines]


def wordpiece_vocabulary():
    """Frequent words are whole; the others fall into a start and characters."""
    words = Counter(re.findall(r"\w+|\S", " ".join(demo_text())))
    characters = sorted(set("".join(words)) | set("0123456789,!?-'\"()[]"))
    pieces = [
        *("[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
        *characters,
        *(f"##{character}" for character in characters),
        *(word for word, _ in words.most_common(200)),
        *(word[:4] for word in words),
    ]
    return {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}


def unigram_vocabulary(folder):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(demo_text()),
        model_writer=model,
        vocab_size=500,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [(processor.id_to_piece(i), processor.get_score(i)) for i in range(3, len(processor))]
    return [*((special, 0.0) for special in ("<s>", "<pad>", "</s>", "<unk>")), *pieces, ("<mask>", 0.0)]


def build(family, folder):
    import torch
    import transformers

    if family == "xlm-roberta":
        tokenizer = transformers.XLMRobertaTokenizer(vocab=unigram_vocabulary(folder))
        options = {"max_position_embeddings": POSITIONS + 2, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
        config = transformers.XLMRobertaConfig(**SIZES, **options)
    else:
        tokenizer = transformers.BertTokenizer(vocab=wordpiece_vocabulary(), do_lower_case=False)
        (folder / "vocab.txt").write_text("\n".join(wordpiece_vocabulary()) + "\n", encoding="utf-8")
        config = transformers.BertConfig(**SIZES, max_position_embeddings=POSITIONS)
        if family == "distilbert":
            sizes = dict(zip(("dim", "n_layers", "n_heads", "hidden_dim"), SIZES.values(), strict=True))
            config = transformers.DistilBertConfig(**sizes, max_position_embeddings=POSITIONS)
    config.vocab_size = len(tokenizer)
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.AutoModelForMaskedLM.from_config(config)
        for parameter in model.parameters():  # biases and norms too, so that a test notices one left out
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_hub(tmp_path_factory):
    """`tiny_hub("bert")` is the folder of such a model; also "distilbert" and "xlm-roberta". Do not change it."""
    return cache(lambda family: build(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(params=["bert", "distilbert", "xlm-roberta"])
def hub_folder(request, tiny_hub):
    return tiny_hub(request.param)
