"""Czech: no articles; agreement in case, gender, animacy and number; vocalised prepositions."""

import re
from functools import cache

from unmt.corpora.demo.meanings import Clause, NounPhrase, Sentence
from unmt.corpora.demo.vocabulary import BEINGS

_GENDERS = "mifn"  # animate masculine, inanimate masculine, feminine, neuter
_BEING_CASES = ("nom", "acc", "ins")
# Hard adjectives in the singular, then the plural. Soft ones have í for the first vowel.
_ENDINGS = {
    "nom": "ý ý á é í é é á",
    "gen": "ého ého é ého",
    "dat": "ému ému é ému",
    "acc": "ého ý ou é é é é á",
    "loc": "ém ém é ém",
    "ins": "ým ým ou ým ými ými ými ými",
}
_SOFTENED = {"ský": "ští", "ký": "cí", "rý": "ří"}  # in the animate nominative plural
_LOCATION_CASES = {"v": "loc", "na": "loc", "u": "gen"}
_GOAL_CASES = {"do": "gen", "na": "acc", "k": "dat"}
_VOCALISED_BEFORE = {"v": "[vf]|[sšzž][ptklmnv]|mě", "s": "[sšzž]|ps", "k": "[kg]|[sš][pt]"}


def _adjective(lemma: str, gender: str, plural: bool, case: str) -> str:
    ending = _ENDINGS[case].split()[4 * plural + _GENDERS.index(gender)]
    if lemma.endswith("í"):
        return lemma[:-1] + re.sub("ou|[ýáé]", "í", ending)
    if ending == "í":
        for hard, soft in _SOFTENED.items():
            if lemma.endswith(hard):
                return lemma.removesuffix(hard) + soft
    return lemma[:-1] + ending


def _modified(phrase: NounPhrase, noun: str, case: str) -> str:
    gender = phrase.noun.cs[0]
    words = []
    if phrase.numeral:
        numeral = phrase.numeral.cs[0]
        words.append("dvě" if numeral == "dva" and gender in "fn" else numeral)
    if phrase.adjective:
        words.append(_adjective(phrase.adjective.cs[0], gender, phrase.plural, case))
    return " ".join([*words, noun])


@cache
def _phrase(phrase: NounPhrase, case: str) -> str:
    is_being = phrase.noun.en[0] in BEINGS
    column = 3 * phrase.plural + _BEING_CASES.index(case) if is_being else phrase.plural
    return _modified(phrase, phrase.noun.cs[1 + column], case)


@cache
def _after(preposition: str, text: str) -> str:
    vocalised = preposition in _VOCALISED_BEFORE and re.match(_VOCALISED_BEFORE[preposition], text)
    return f"{preposition}e {text}" if vocalised else f"{preposition} {text}"


@cache
def _place(place: NounPhrase, goal: bool) -> str:
    preposition, noun = place.noun.cs[3:] if goal else place.noun.cs[1:3]
    case = (_GOAL_CASES if goal else _LOCATION_CASES)[preposition]
    return _after(preposition, _modified(place, noun, case))


def _clause(clause: Clause) -> str:
    finite = 1 + clause.subject.plural
    words = [*clause.time.cs] if clause.time else []
    words.append(_phrase(clause.subject, "nom"))
    if clause.modal:
        words.append(clause.modal.cs[finite])
    if clause.manner:
        words += clause.manner.cs
    words.append(clause.verb.cs[0 if clause.modal else finite])
    if clause.object:
        words.append(_phrase(clause.object, "acc"))
    if clause.companion:
        words.append(_after("s", _phrase(clause.companion, "ins")))
    if clause.place:
        words.append(_place(clause.place, clause.moves))
    return " ".join(words)


def realise(sentence: Sentence) -> str:
    if sentence.conjunction and sentence.subordinate:
        return f"{_clause(sentence.main)}, {sentence.conjunction.cs[0]} {_clause(sentence.subordinate)}"
    return _clause(sentence.main)
