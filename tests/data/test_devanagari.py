"""The Hindi and Nepali here are model-written."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unmt.data.orthography import Orthography
from unmt.data.sentences import split_sentences, split_to_fit
from unmt.data.subwords import Subwords
from unmt.data.text import normalize
from unmt.data.words import has_words, is_literal, is_word, lower_tokens, tokenize

EYELASH = "गर्\u200dयो"


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("\u095bरूर", "ज\u093cरूर"),
        ("बड\u0947\u093c", "बड\u093c\u0947"),
        ("अ\u093eज", "आज"),
        ("अ\u093e\u0948र", "और"),
        ("ए\u0947न", "ऐन"),
        ("भय\u093e\u0947", "भयो"),
        ("मलार\u094dइ", "मलाई"),
        ("भ\u0902\u0948सी", "भ\u0948\u0902सी"),
        ("ठ\u0942\u0942ला", "ठूला"),
        ("निश्\u200dचय \u200dघर\u200c", "निश्चय घर"),
        ("ग\u0931्यो", EYELASH),
        ("गर्\u200cयो", EYELASH),
        ("दु:ख नि:शुल्क", "दुःख निःशुल्क"),
        ("१०ः३० छन्ः नाम ः", "१०:३० छन्: नाम :"),
        ("डा० शर्मा", "डा॰ शर्मा"),
        ('घर है| "वह गया|"', 'घर है। "वह गया।"'),
        ("घर हो | ऊ गयो |", "घर हो । ऊ गयो ।"),
        ("घर होl", "घर हो।"),
        ("राम।। सीता||", "राम॥ सीता॥"),
    ],
)
def test_look_alikes_get_one_spelling(typed, normal):
    assert normalize(typed) == normal


@pytest.mark.parametrize(
    "line",
    [
        EYELASH,
        "सूर्य",
        "उसने कहा: समय 10:30 है ।",
        "अतः छः दुःख",
        "होम | खेल | देश",
        "| नाम | उम्र |",
        "घर ||| house",
        "भाग I",
        "२०७० रु०.५०",
        "घर 👩\u200d💻 می\u200cخواهم",
    ],
)
def test_what_is_meant_stays(line):
    assert normalize(line) == line


@settings(max_examples=400)
@given(st.text("अएइकनरय\u093c\u093e\u093f\u0947\u0948\u0902\u0903\u094d\u200c\u200d :|।०l", max_size=12))
def test_the_normal_form_is_stable_and_the_same_for_equivalent_text(text):
    line = normalize(text)
    assert normalize(line) == line == normalize(unicodedata.normalize("NFD", text))
    assert line == " ".join(line.split())


@pytest.mark.parametrize(
    ("line", "tokens"),
    [
        (f"उसले {EYELASH}।ऊ गयो ॥", f"उसले {EYELASH} । ऊ गयो ॥"),
        ("डॉ॰ सिंह यू.एस. गए।", "डॉ॰ सिंह यू.एस. गए ।"),
        ("२०७६मा १,२५०.५० रुपैयाँ", "२०७६ मा १,२५०.५० रुपैयाँ"),
        ("WHOले कोभिड-19को 'दुःख-सुख'मा", "WHO ले कोभिड - 19 को ' दुःख-सुख ' मा"),
        ("https://a.example/b।", "https://a.example/b ।"),
    ],
)
def test_tokens(line, tokens):
    assert tokenize(line) == tokens.split()


def test_words_and_numbers_are_told_apart():
    assert all(map(is_word, ["है", "ॐ", "डॉ॰", EYELASH])) and has_words("२०७६मा")
    assert is_literal("२०७६") and not has_words("१२:३० । ॥")


@pytest.mark.parametrize(
    "sentences",
    [
        ["डॉ. सिंह यू.एस. गए।", "वे Apple Inc. में हैं।", "आप कौन हैं?", "मैं हूँ।"],
        ["यो घर हो ।", "“ऊ गयो । ”", "'त्यो हो।'", "ठीक छ ।"],
        ['"आप कौन हैं?" उसने पूछा।', "वह (यह सच है।), चला गया।"],
        ["राम राम ॥१॥", "सीता राम ॥ २ ॥", "जय ॥"],
        ["डा. सिंह घर पर थे.", "वहाँ डॉ. राव और प्रो. दास हैं.", "वे ए. पी. जे. कलाम से मिले.", "ठीक है."],
        ["मंत्री के. राव का बयान"],
        ["The word घर means house.", "It is short"],
    ],
)
def test_sentence_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_danda_needs_no_space_after_it():
    assert split_sentences("घर है।वह गया।") == ["घर है।", "वह गया।"]


@given(st.lists(st.sampled_from(["क", "स्त्री", "र्\u200dयो", "ज़िं", "दुः"]), min_size=1, max_size=30))
def test_unbroken_text_is_cut_between_syllables(syllables):
    pieces = list(split_to_fit("".join(syllables), lambda piece: len(piece) <= 6))
    ends = {len("".join(syllables[:n])) for n in range(len(syllables) + 1)}
    assert {len("".join(pieces[:n])) for n in range(len(pieces) + 1)} <= ends


@pytest.mark.parametrize("danda", ["।", " ।"])
def test_the_danda_is_spaced_as_in_the_languages_text(danda):
    line = f"डा. राव, यो घर हो{danda}"
    assert Orthography.learn([line]).write(lower_tokens(line), "X") == line
    assert Orthography.learn(["घर"]).write(["घर", "॥"], "X") == "घर॥"


def test_numbers_are_written_in_the_targets_digits():
    nepali, english = Orthography.learn(["सन् २०१९ मा ५ वा 7"]), Orthography.learn(["In 2019"])
    assert english.write(["in", "२०७६", ",", "१२:३०"], "सन्") == "In 2076, 12:30"
    assert nepali.write_digits("(1,250.50) H1N1 www.a.example/1") == "(१,२५०.५०) H1N1 www.a.example/1"


def test_subwords_keep_the_eyelash_and_part_the_danda():
    subwords = Subwords.learn([f"उसले काम {EYELASH}।"] * 20, 400)
    assert [subwords.texts[piece] for piece in subwords.encode([f"{EYELASH}।"])[0]] == [f" {EYELASH}", "।"]
