"""German: declined articles and adjectives, verb-second main clauses and verb-final subordinate ones."""

from functools import cache

from unmt.corpora.demo.meanings import Clause, NounPhrase, Sentence
from unmt.corpora.demo.vocabulary import BEINGS

_COLUMNS = "mfnp"  # the three genders, and the plural
_DEFINITE = {"nom": "der die das die", "acc": "den die das die", "dat": "dem der dem den"}
_INDEFINITE = {"acc": "einen eine ein", "dat": "einem einer einem"}
_WEAK = {"nom": "e e e en", "acc": "en e e en", "dat": "en en en en"}
# With no article or an indefinite one. In the dative the two would differ only for mass nouns.
_UNDETERMINED = {"acc": "en e es e", "dat": "en en en en"}
_STEMS = {"dunkel": "dunkl", "teuer": "teur", "müde": "müd"}
_CONTRACTIONS = {"in dem": "im", "in das": "ins", "an dem": "am", "zu dem": "zum", "zu der": "zur"}


def _noun(phrase: NounPhrase, case: str) -> str:
    forms = phrase.noun.de
    if phrase.plural:
        return f"{forms[-1]}n" if case == "dat" and forms[-1][-1] not in "ns" else forms[-1]
    return forms[2] if case != "nom" and phrase.noun.en[0] in BEINGS else forms[1]


@cache
def _phrase(phrase: NounPhrase, case: str) -> str:
    column = _COLUMNS.index("p" if phrase.plural else phrase.noun.de[0])
    words = []
    if phrase.definite or phrase.takes_indefinite_article:
        words.append((_DEFINITE if phrase.definite else _INDEFINITE)[case].split()[column])
    if phrase.numeral:
        words += phrase.numeral.de
    if phrase.adjective:
        base = phrase.adjective.de[0]
        ending = (_WEAK if phrase.definite else _UNDETERMINED)[case].split()[column]
        words.append(_STEMS.get(base, base) + ending)
    return " ".join([*words, _noun(phrase, case)])


@cache
def _place(place: NounPhrase, goal: bool) -> str:
    preposition = place.noun.de[2 + goal]
    article, rest = _phrase(place, "acc" if goal and preposition != "zu" else "dat").split(" ", 1)
    start = f"{preposition} {article}"
    return f"{_CONTRACTIONS.get(start, start)} {rest}"


def _clause(clause: Clause, subordinate: bool) -> str:
    subject = _phrase(clause.subject, "nom")
    finite = (clause.modal or clause.verb).de[not clause.subject.plural]
    rest = [*clause.manner.de] if clause.manner else []
    if clause.companion:
        rest += "mit", _phrase(clause.companion, "dat")
    if clause.place:
        rest.append(_place(clause.place, clause.moves))
    if clause.object:  # what is known comes before the adverbials, what is new after them
        rest.insert(0 if clause.object.definite else len(rest), _phrase(clause.object, "acc"))
    if clause.modal:
        rest.append(clause.verb.de[0])
    if subordinate:
        return " ".join([subject, *rest, finite])
    return " ".join([*clause.time.de, finite, subject, *rest] if clause.time else [subject, finite, *rest])


def realise(sentence: Sentence) -> str:
    main = _clause(sentence.main, subordinate=False)
    if sentence.conjunction and sentence.subordinate:
        return f"{main}, {sentence.conjunction.de[0]} {_clause(sentence.subordinate, subordinate=True)}"
    return main
