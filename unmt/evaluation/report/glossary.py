"""What a report says of each measure, stage and system, for a reader who has not met them."""

from typing import NamedTuple

from unmt.evaluation.diagnostics import MAX_COPY_RATE, MAX_LENGTH_FACTOR, MIN_DISTINCT


class Measure(NamedTuple):
    title: str
    meaning: str = ""
    form: str = "{:.1f}"
    minor: bool = False  # its curve is folded away


MEASURES = {  # by their names in metrics.json and the journals, in the order shown
    "bleu": Measure("BLEU", "Word sequences shared with a reference translation, from 0 to 100."),
    "chrf": Measure("chrF", "Character sequences shared with the reference, so a wrong ending costs less."),
    "accuracy": Measure("Accuracy", "Percentage of examples that get the right label."),
    "round_trip_chrf": Measure(
        "Round trip",
        "chrF of a sentence translated there and back, against itself. It favours literal output.",
    ),
    "copy_rate": Measure(
        "Copy rate",
        f"Output words that also stand in the source. Names and shared words do; above {MAX_COPY_RATE:.0%} "
        "the model is not translating.",
        "{:.1%}",
    ),
    "loss": Measure(
        "Training loss", "Nats per prediction, by objective and language. It should fall.", "{:.2f}"
    ),
    "perplexity": Measure("Perplexity", "How surprised the network is by held-out text. Lower is better."),
    "target_language_rate": Measure(
        "In the target language",
        "Output words that occur in the target language's text. A low share means untranslated words.",
        "{:.1%}",
        minor=True,
    ),
    "length_ratio": Measure(
        "Length ratio",
        f"Output words per source word. Languages differ, but a factor of {MAX_LENGTH_FACTOR:g} is a fault.",
        "{:.2f}",
        minor=True,
    ),
    "distinct": Measure(
        "Distinct outputs",
        f"Different outputs per different input. Below {MIN_DISTINCT:.0%} the model has collapsed.",
        "{:.1%}",
        minor=True,
    ),
    "selection_score": Measure(
        "Selection score",
        "Round trip × (1 − copy rate). It picks a run's checkpoint with no references, and does not rank systems.",
        minor=True,
    ),
    "learning_rate": Measure("Learning rate", "The size of the optimiser's steps.", "{:.2g}", minor=True),
    "tokens_per_second": Measure("Speed", "Tokens learnt from per second.", "{:,.0f}", minor=True),
    "skipped_updates": Measure("Skipped updates", "Those whose loss was not finite.", "{:.0f}", minor=True),
}

STAGES = {  # by the part of a stage's name before the first dot
    "classifier": "trains the classifier",
    "demo": "generates the synthetic corpus",
    "encoded": "embeds sentences and words",
    "halves": "splits the corpus into disjoint halves",
    "hybrid": "joins the network and the phrase-based model",
    "import": "imports the pretrained model",
    "lexicon": "finds word translations",
    "lm": "estimates an n-gram language model",
    "mined": "mines sentence pairs",
    "nmt": "trains the network to translate",
    "parallel": "prepares sentence pairs",
    "piece_translations": "makes the first embeddings",
    "piece_vectors": "makes the first embeddings",
    "pieces": "splits text into subwords",
    "pivot": "joins the two networks",
    "smt": "aligns, extracts phrases and tunes",
    "subwords": "learns the subword vocabulary",
    "supervised": "trains the network on sentence pairs",
    "synthetic": "translates text for the network to learn from",
    "text": "reads and cleans the text",
    "unmt": "trains the network to translate",
    "usmt": "relearns phrases from back-translations",
    "vectors": "trains word vectors",
    "word_by_word": "builds a translator from the lexicon",
    "words": "splits text into words",
    "xlm": "pretrains a cross-lingual language model",
}

SYSTEMS = {
    "hybrid": "A network that learns from the unsupervised phrase-based system, and then from its own translations.",
    "pivot": "Two supervised networks in series, through a third language.",
    "smt": "Phrase-based translation, learnt from sentence pairs.",
    "supervised": "A network that learns from sentence pairs.",
    "unmt": "A network that learns from monolingual text, by translating it there and back.",
    "usmt": "Phrase-based translation that starts from an induced lexicon, and improves by back-translation.",
    "word_by_word": "Translation with a lexicon induced from monolingual text, and a language model.",
    "xlm": "A cross-lingual language model. It does not translate, but other systems can start from it.",
    "xlm_classifier": "A classifier that learns from labels in one language, and is used on others.",
    "xlm_unmt": "A network pretrained on both languages, which then learns by translating text there and back.",
}


def measure(name: str) -> Measure:
    return MEASURES.get(name, Measure(name.replace("_", " ").capitalize(), form="{:.3g}", minor=True))


def stage_meaning(name: str) -> str:
    return STAGES.get(name.partition(".")[0], "")
