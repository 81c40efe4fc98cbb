"""Selectional preferences: which words can go together, and how much each word likes each of its partners.

Every word ranks its partners in an order of its own and draws them by Zipf's law. That gives it the
distributional signature that unsupervised translation relies on. The rankings are seeded by the word, so
they belong to the grammar and not to a corpus.
"""

from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate
from random import Random
from typing import NamedTuple

from unmt.corpora.demo.vocabulary import (
    ADJECTIVES,
    BEINGS,
    FUNCTION_WORDS,
    PLACES,
    THINGS,
    TIMES,
    VERBS,
    Word,
)

NOUNS = BEINGS | THINGS | PLACES
MOTION = ("go", "run", "drive")  # their place is a goal

# verb | subjects | objects | places | manners. Beings are given by name or by kind.
_FRAMES = """
eat | adult youth | apple cake egg bread soup meat cheese | kitchen restaurant garden school office |
devour | hunter | meat egg cheese | garden forest street |
devour | livestock rabbit | grass apple | meadow garden river |
drink | adult | coffee tea beer wine water | restaurant kitchen office garden theatre |
drink | youth pet | milk water | kitchen garden park |
make | host woman aunt man | soup coffee tea | kitchen restaurant |
bake | host aunt | cake bread | kitchen restaurant |
buy | adult | apple egg bread cheese wine book shirt coat hat bag picture | shop market city |
sell | farmer grandma | egg milk cheese apple meat cow horse | market village |
sell | man neighbour | car bicycle table chair picture | city market shop |
read | scholar woman grandma tourist | book letter poem | library park school office |
write | scholar soldier aunt girl | letter poem book song | office library school |
sing | aunt youth soldier woman | song | theatre school street |
sing | singer girl | | garden park forest | loudly quietly
paint | youth woman tourist | picture | lake park school river |
repair | manual man neighbour | car bicycle chair table window | factory village garden |
build | manual | house bridge | village city river |
clean | woman host neighbour | window table coat | kitchen office shop |
wear | adult girl | shirt coat hat | office theatre city street |
seek | adult boy dog | key bag ball | street park forest |
throw | youth | ball stone | meadow lake river park |
feed | farmer grandma youth | pet livestock prey | garden village meadow |
chase | hunter | prey | forest meadow garden |
watch | tourist youth cat | bird fox rabbit horse | forest lake park |
visit | doctor woman youth neighbour | aunt teacher farmer soldier grandma | village city |
work | manual man woman | | factory forest city village | quickly slowly
work | teacher doctor | | school office library | quietly patiently
sleep | pet livestock prey fox soldier tourist | | garden meadow forest | peacefully
sit | pet prey adult | | park garden lake river kitchen | quietly peacefully
wait | adult dog pupil | | street school shop theatre | patiently
dance | girl woman aunt tourist | | theatre street restaurant | slowly quickly
go | adult youth | | school market shop library theatre restaurant park | slowly
run | youth hunter horse rabbit soldier | | forest meadow river lake garden | quickly
drive | adult | | city village factory office lake | quickly slowly
"""


class Zipf[T]:
    """Draws the item of rank r with probability proportional to r ** -exponent."""

    def __init__(self, items: Iterable[T], exponent: float = 1.0) -> None:
        self.items = list(items)
        self._bounds = list(accumulate(round(1e6 / (i + 1) ** exponent) for i in range(len(self.items))))

    def draw(self, rng: Random) -> T:
        return self.items[bisect(self._bounds, rng.random() * self._bounds[-1])]


class Activity(NamedTuple):
    """A verb as one subject uses it. A slot that the verb lacks has no items."""

    verb: Word
    objects: Zipf[Word]
    places: Zipf[Word]
    manners: Zipf[Word]
    times: Zipf[Word]
    modals: Zipf[Word]


def _liked_by[T](owner: str, items: Iterable[T], exponent: float = 1.0) -> Zipf[T]:
    rng = Random(owner)
    return Zipf(sorted(items, key=lambda _: rng.random()), exponent)


def _nouns(names: list[str]) -> list[Word]:
    """The nouns called by one of the names, and the beings of those kinds."""
    return [noun for name, noun in NOUNS.items() if name in names or _has_kind(noun, names)]


def _has_kind(noun: Word, kinds: list[str]) -> bool:
    return noun.en[0] in BEINGS and any(kind in kinds for kind in noun.tags)


def _adjectives(name: str) -> Zipf[Word]:
    if name not in BEINGS:
        return Zipf(ADJECTIVES[adjective] for adjective in NOUNS[name].tags)
    fitting = [adjective for adjective in ADJECTIVES.values() if BEINGS[name] in _nouns(adjective.tags)]
    return _liked_by(f"{name} adjectives", fitting, 1.3)


def _activities(name: str) -> Zipf[Activity]:
    activities = []
    for frame in _FRAMES.strip().splitlines():
        (verb,), subjects, objects, places, manners = (column.split() for column in frame.split("|"))
        if BEINGS[name] in _nouns(subjects):
            modals = ("want", "must", "can") if BEINGS[name] in PEOPLE else ("want",)
            activity = Activity(
                VERBS[verb],
                _liked_by(f"{verb} objects", _nouns(objects)),
                _liked_by(f"{name} {verb} places", _nouns(places), 1.3),
                Zipf(FUNCTION_WORDS[manner] for manner in manners),
                _liked_by(f"{verb} times", TIMES, 1.5),
                _liked_by(f"{verb} modals", (VERBS[modal] for modal in modals), 2.0),
            )
            activities.append(activity)
    return _liked_by(f"{name} verbs", activities)


PEOPLE = _nouns(["adult", "youth"])
SUBJECTS = Zipf(BEINGS.values(), 0.8)
SPEAKERS = Zipf(PEOPLE)
REPORTING = Zipf(VERBS[verb] for verb in ("say", "know", "hope"))
NUMERALS = Zipf(FUNCTION_WORDS[numeral] for numeral in ("two", "three", "four"))
MODIFIERS = {noun: _adjectives(name) for name, noun in NOUNS.items()}
ACTIVITIES = {being: _activities(name) for name, being in BEINGS.items()}
COMPANIONS = {
    person: _liked_by(
        f"{person.en[0]} companions", [c for c in [*PEOPLE, BEINGS["dog"]] if c is not person], 1.5
    )
    for person in PEOPLE
}
