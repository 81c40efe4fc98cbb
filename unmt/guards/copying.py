"""What a model copies into its output, found by trying it on nonsense sentences of frequent words.

A word that is copied on its own is often dropped or inflected out of recognition in a sentence, so stand-ins
are ranked by how many such sentences they come through.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from unmt.data.orthography import Orthography
from unmt.data.words import is_word
from unmt.guards.stand_ins import LITERAL, NAME, NUMERALS, kept_in

Translate = Callable[[list[str]], list[str]]

_SHARED_WORDS = 60  # tried on their own
_RANKED = 16  # of the stand-ins that pass, those tried in sentences
_SENTENCES = 8
_AROUND = 3  # words on either side
_COMMON = 300  # the words that the sentences are made of


@dataclass(frozen=True)
class Copying:
    """Each trial runs when it is first needed, and only once, so `translate` must stay the same."""

    source: Orthography
    target: Orthography
    translate: Translate
    found: dict[str, list[str]] = field(default_factory=dict)  # what came through each trial so far

    def stand_ins(self, kind: int) -> list[str]:
        """For a NAME or a LITERAL, the most reliable first."""
        trial = "words" if kind == NAME else "numerals"
        if trial not in self.found:
            texts = self._shared_words() if kind == NAME else list(map(str, NUMERALS))
            texts = self._copied(texts, texts, kind)[:_RANKED]
            tried = [text for text in texts for _ in range(_SENTENCES)]
            copied = self._copied(tried, self._in_sentences(tried), kind)
            self.found[trial] = sorted(texts, key=copied.count, reverse=True)
        return self.found[trial]

    def copies_unseen_names(self) -> bool:
        """Whether it does more often than not. Words read backwards serve as such names."""
        if "unseen" not in self.found:
            names = [word[::-1].title() for word in self._common(letters=5)[: 2 * _SENTENCES]]
            self.found["unseen"] = self._copied(names, self._in_sentences(names), NAME)
        return len(self.found["unseen"]) > _SENTENCES

    def complete(self) -> dict[str, list[str]]:
        """`found`, after every trial."""
        self.stand_ins(NAME)
        self.stand_ins(LITERAL)
        self.copies_unseen_names()
        return self.found

    def _copied(self, texts: list[str], sentences: list[str], kind: int) -> list[str]:
        outputs = self.translate(sentences) if sentences else []
        return [text for text, output in zip(texts, outputs, strict=True) if kept_in(output, [(text, kind)])]

    def _in_sentences(self, texts: Sequence[str]) -> list[str]:
        """Each text inside one of the same few sentences, taken in turn."""
        common = self._common(letters=1)
        sentences = [common[start::_SENTENCES] for start in range(_SENTENCES)]
        sentences = [words[:: max(1, len(words) // (2 * _AROUND))][: 2 * _AROUND] for words in sentences]
        return [
            " ".join([*words[:_AROUND], text, *words[_AROUND:]])
            for number, text in enumerate(texts)
            for words in [sentences[number % _SENTENCES]]
        ]

    def _common(self, letters: int) -> list[str]:
        words = (form for form in self.source.forms.values() if len(form) >= letters and is_word(form))
        return list(islice(words, _COMMON))

    def _shared_words(self) -> list[str]:
        """Frequent in both languages; first those that look like names."""
        places = {word: place for place, word in enumerate(self.target.forms)}
        shared = [
            (
                not (self.target.forms[word].istitle() and word in self.target.frequent),
                max(place, places[word]),
                form,
            )
            for place, (word, form) in enumerate(self.source.forms.items())
            if word in places and len(word) > 3 and word.isalpha()
        ]
        return [form for *_, form in sorted(shared)[:_SHARED_WORDS]]
