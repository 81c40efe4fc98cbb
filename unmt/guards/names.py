"""Which tokens of a sentence are names, and which a model should copy instead of translating.

An induced lexicon cannot tell one name from another, or one rare symbol from another, and nor can a network that
learnt from it. So the input's own capitals and the two languages' habits decide.
"""

from collections.abc import Sequence

from unmt.data.orthography import Orthography
from unmt.data.words import is_literal, is_word, lower

_MAX_CAPITALIZED = 2 / 3  # of a sentence's words; more is a heading, whose capitals say nothing


def find_names(tokens: Sequence[str], source: Orthography, target: Orthography) -> list[bool]:
    words = [i for i, token in enumerate(tokens) if token.isalpha() or is_word(token)]
    capitalized = [i for i in words if tokens[i][0].isupper()]
    heading = sum(i > words[0] for i in capitalized) > _MAX_CAPITALIZED * len(words)

    def is_name(i: int) -> bool:
        word = lower(tokens[i])
        in_source, in_target = (
            source.forms.get(word, "")[:1].isupper(),
            target.forms.get(word, "")[:1].isupper(),
        )
        if word in source.frequent and in_source:  # as a weekday or a country is, which the lexicon can judge
            return in_target and word in target.frequent
        if in_target and (in_source or word not in source.forms):
            return True
        if source.capitalizes_labels and not in_source and word in source.frequent:  # "click Open"
            return False
        starts_sentence = i == words[0] or tokens[i - 1] in '"„“«»:'
        return not (source.capitalizes_nouns or heading or starts_sentence)

    names = [False] * len(tokens)
    for i in capitalized:
        names[i] = is_name(i)
    return names


def tokens_to_copy(tokens: Sequence[str], source: Orthography, target: Orthography) -> list[bool]:
    """For a word-based model, which passes unknown words through anyway."""
    names = find_names(tokens, source, target)

    def copied(i: int, token: str) -> bool:
        if is_word(token):
            return names[i]
        if is_literal(token):  # the decoder keeps it anyway, but would see it lower-cased
            return token != lower(token)
        between_numbers = 0 < i < len(tokens) - 1 and is_literal(tokens[i - 1]) and is_literal(tokens[i + 1])
        return between_numbers or token not in source.frequent

    return [copied(i, token) for i, token in enumerate(tokens)]
