"""The demo grammar: correct forms, and the corpus properties that slicing and unsupervised learning need."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

import pytest

from unmt.corpora.demo import LANGUAGES, MAX_WORDS, czech, english, generate, german
from unmt.corpora.demo.meanings import Clause, NounPhrase, Sentence
from unmt.corpora.demo.preferences import NOUNS
from unmt.corpora.demo.vocabulary import ADJECTIVES, FUNCTION_WORDS, TIMES, VERBS


@pytest.fixture(scope="module")
def corpus():
    return generate(12_000, seed=0)


def the(words, plural=False):
    *adjective, noun = words.split()
    return NounPhrase(NOUNS[noun], ADJECTIVES[adjective[0]] if adjective else None, plural)


def a(words, plural=False):
    return the(words, plural)._replace(definite=False)


def two(words):
    return a(words, plural=True)._replace(numeral=FUNCTION_WORDS["two"])


def clause(subject, verb, *rest, **parts):
    return Clause(subject, VERBS[verb], *rest, **parts)


def say(*sentence):
    return [language.realise(Sentence(*sentence)) for language in (czech, german, english)]


FORMS = [
    (
        clause(the("old man"), "read", a("interesting book")),
        "starý muž čte zajímavou knihu",
        "der alte Mann liest ein interessantes Buch",
        "the old man reads an interesting book",
    ),
    (
        clause(the("big dog", True), "chase", the("white rabbit"), the("dark forest")),
        "velcí psi honí bílého králíka v tmavém lese",
        "die großen Hunde jagen das weiße Kaninchen im dunklen Wald",
        "the big dogs chase the white rabbit in the dark forest",
    ),
    (
        clause(the("friendly doctor", True), "buy", a("expensive coat"), the("city"), time=TIMES[7]),
        "ve středu přátelští lékaři kupují drahý kabát ve městě",
        "am Mittwoch kaufen die freundlichen Ärzte in der Stadt einen teuren Mantel",
        "on Wednesday the friendly doctors buy an expensive coat in the city",
    ),
    (
        clause(the("girl"), "run", place=the("cold river"), companion=a("dog", True), modal=VERBS["want"]),
        "dívka chce běhat se psy ke studené řece",
        "das Mädchen will mit Hunden zum kalten Fluss laufen",
        "the girl wants to run to the cold river with dogs",
    ),
    (
        clause(the("clever boy", True), "go", place=the("school"), companion=a("foreign tourist")),
        "chytří chlapci chodí se zahraničním turistou do školy",
        "die klugen Jungen gehen mit einem ausländischen Touristen zur Schule",
        "the clever boys go to the school with a foreign tourist",
    ),
    (
        clause(the("tired woman", True), "eat", two("red apple")),
        "unavené ženy jedí dvě červená jablka",
        "die müden Frauen essen zwei rote Äpfel",
        "the tired women eat two red apples",
    ),
    (
        clause(the("cook"), "drink", a("black tea")),
        "kuchař pije černý čaj",
        "der Koch trinkt schwarzen Tee",
        "the cook drinks black tea",
    ),
]


@pytest.mark.parametrize("case", FORMS, ids=lambda case: case[-1])
def test_inflection_and_word_order(case):
    meaning, *expected = case
    assert say(meaning) == expected


def test_german_subordinate_clause_ends_in_the_finite_verb():
    reported = clause(the("mason"), "build", two("house"), modal=VERBS["must"])
    assert say(clause(the("aunt"), "know"), FUNCTION_WORDS["that"], reported) == [
        "teta ví, že zedník musí stavět dva domy",
        "die Tante weiß, dass der Maurer zwei Häuser bauen muss",
        "the aunt knows that the mason must build two houses",
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_sentences_are_distinct_cased_and_detokenised(corpus, language):
    lines = corpus[language]
    assert len(set(lines)) == len(lines) == 12_000
    assert all(line[0].isupper() and re.fullmatch(r"\w+(,? \w+)+\.", line) for line in lines)
    assert all(3 <= len(line.split()) <= MAX_WORDS for line in lines)


def test_lines_are_aligned(corpus):
    for cs, de, en in zip(corpus["cs"], corpus["de"], corpus["en"], strict=True):
        assert (" že " in cs) == (" dass " in de) == (" that " in en)
        assert ("knihovn" in cs) == ("Bibliothek" in de) == ("library" in en)


def test_early_and_late_slices_are_alike(corpus):
    lengths = [len(line.split()) for line in corpus["en"]]
    assert mean(lengths[:2000]) == pytest.approx(mean(lengths[-2000:]), abs=0.15)


def test_vocabulary_is_skewed(corpus):
    counts = [n for _, n in Counter(re.findall(r"\w+", " ".join(corpus["cs"]).lower())).most_common()]
    assert sum(counts[: len(counts) // 5]) > 0.6 * sum(counts)


def test_preferences_depend_on_the_noun_and_not_on_the_seed(corpus):
    def favourites(lines):
        text = " ".join(lines)
        before = (
            re.findall(rf"\b({'|'.join(ADJECTIVES)}) {noun}\b", text) for noun in ("man", "dog", "girl")
        )
        return [Counter(adjectives).most_common(1)[0][0] for adjectives in before]

    assert favourites(corpus["en"]) == favourites(generate(6000, seed=1)["en"])
    assert len(set(favourites(corpus["en"]))) == 3


def test_the_seed_alone_decides_the_corpus():
    code = "from unmt.corpora.demo import generate; print(ascii(generate(200, 3)))"
    for hash_seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        root = Path(__file__).parents[2]
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=root, text=True)
        assert printed.strip() == ascii(generate(200, 3))
    assert generate(200, 3) != generate(200, 4)
