"""English: articles, a/an, subject-verb agreement and a fixed word order."""

from functools import cache

from unmt.corpora.demo.meanings import Clause, NounPhrase, Sentence


@cache
def _phrase(phrase: NounPhrase) -> str:
    modifiers = [word.en[0] for word in (phrase.numeral, phrase.adjective) if word]
    text = " ".join([*modifiers, phrase.noun.en[phrase.plural]])
    if phrase.takes_indefinite_article:
        return f"an {text}" if text[0] in "aeiou" else f"a {text}"
    return f"the {text}" if phrase.definite else text


def _clause(clause: Clause) -> str:
    words = [*clause.time.en] if clause.time else []
    words += _phrase(clause.subject), (clause.modal or clause.verb).en[not clause.subject.plural]
    if clause.modal:
        words.append(f"to {clause.verb.en[0]}" if clause.modal.en[0] == "want" else clause.verb.en[0])
    if clause.object:
        words.append(_phrase(clause.object))
    if clause.manner:
        words += clause.manner.en
    if clause.place:
        words += clause.place.noun.en[1 + clause.moves], _phrase(clause.place)
    if clause.companion:
        words += "with", _phrase(clause.companion)
    return " ".join(words)


def realise(sentence: Sentence) -> str:
    if sentence.conjunction and sentence.subordinate:
        return f"{_clause(sentence.main)} {sentence.conjunction.en[0]} {_clause(sentence.subordinate)}"
    return _clause(sentence.main)
