"""The demo's task for a classifier: who a sentence is about."""

from unmt.corpora.demo.vocabulary import BEINGS

_LABELS = {
    form: "adult" if "adult" in being.tags else "child" if "youth" in being.tags else "animal"
    for being in BEINGS.values()
    for form in being.en
}


def subject_of(english: str) -> str:
    """The kind of the main clause's subject, which is the first being that a sentence names."""
    return next(_LABELS[word] for word in english.lower().split() if word in _LABELS)
