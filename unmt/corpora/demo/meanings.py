"""What a demo sentence says, apart from any language, and how one is drawn.

Definiteness follows from the role, so that it can be recovered from Czech, which has no articles: subjects,
places and animate objects are definite; other objects and companions are not.
"""

from random import Random
from typing import NamedTuple

from unmt.corpora.demo import preferences
from unmt.corpora.demo.vocabulary import BEINGS, FUNCTION_WORDS, Word


class NounPhrase(NamedTuple):
    noun: Word
    adjective: Word | None = None
    plural: bool = False
    definite: bool = True
    numeral: Word | None = None

    @property
    def takes_indefinite_article(self) -> bool:
        return not (self.definite or self.plural or _is_mass(self.noun))


class Clause(NamedTuple):
    subject: NounPhrase
    verb: Word
    object: NounPhrase | None = None
    place: NounPhrase | None = None
    companion: NounPhrase | None = None
    manner: Word | None = None
    modal: Word | None = None
    time: Word | None = None  # opens the sentence

    @property
    def moves(self) -> bool:
        """Whether the place is a goal rather than a location."""
        return self.verb.en[0] in preferences.MOTION


class Sentence(NamedTuple):
    main: Clause
    conjunction: Word | None = None
    subordinate: Clause | None = None


def _is_mass(noun: Word) -> bool:
    return noun.en[1] == "-"


def _phrase(rng: Random, noun: Word, described: float, plural: float, definite: bool = True) -> NounPhrase:
    """`described` and `plural` are probabilities."""
    adjective = preferences.MODIFIERS[noun].draw(rng) if rng.random() < described else None
    return NounPhrase(noun, adjective, rng.random() < plural and not _is_mass(noun), definite)


def _object(rng: Random, noun: Word, detail: float) -> NounPhrase:
    phrase = _phrase(rng, noun, 0.55 * detail, 0.25, definite=noun.en[0] in BEINGS)
    if phrase.plural and not phrase.definite and rng.random() < 0.3:
        return phrase._replace(numeral=preferences.NUMERALS.draw(rng))
    return phrase


def _clause(rng: Random, detail: float, opens: bool) -> Clause:
    """`detail` scales the probability of each optional part."""
    being = preferences.SUBJECTS.draw(rng)
    activity = preferences.ACTIVITIES[being].draw(rng)
    subject = _phrase(rng, being, 0.45 * detail, 0.25)
    target = place = companion = manner = None
    if activity.objects.items:
        target = _object(rng, activity.objects.draw(rng), detail)
    elif rng.random() < 0.3 * detail:
        manner = activity.manners.draw(rng)
    if not target or rng.random() < 0.45 * detail:
        place = _phrase(rng, activity.places.draw(rng), 0.3 * detail, 0.0)
    if not target and being in preferences.COMPANIONS and rng.random() < 0.3 * detail:
        companion = _phrase(rng, preferences.COMPANIONS[being].draw(rng), 0.3, 0.25, definite=False)
    modal = activity.modals.draw(rng) if rng.random() < 0.17 * detail else None
    time = activity.times.draw(rng) if opens and rng.random() < 0.27 * detail else None
    return Clause(subject, activity.verb, target, place, companion, manner, modal, time)


def draw_sentence(rng: Random) -> Sentence:
    kind = rng.random()
    if kind < 0.07:
        speaker = _phrase(rng, preferences.SPEAKERS.draw(rng), 0.2, 0.2)
        main, conjunction, detail = Clause(speaker, preferences.REPORTING.draw(rng)), "that", 0.4
    elif kind < 0.09:
        main, conjunction, detail = _clause(rng, 0.2, opens=True), "while", 0.2
    else:
        return Sentence(_clause(rng, 1.0, opens=True))
    while True:  # a repeated subject would call for a pronoun
        subordinate = _clause(rng, detail, opens=False)
        if subordinate.subject.noun is not main.subject.noun:
            return Sentence(main, FUNCTION_WORDS[conjunction], subordinate)
