import gzip
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unmt.data.ragged import Ragged
from unmt.data.text import read_raw_lines, write_lines
from unmt.data.words import WordCorpus
from unmt.errors import UserError
from unmt.smt.decoder import decode
from unmt.smt.lm import estimate
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.moses import NbestEntry, export_model, nbest_entries, read_model, read_nbest
from unmt.smt.moses.escaping import escape, unescape
from unmt.smt.phrase_table import PhraseTable
from unmt.translators.moses import translate_tokenized

PIECES = [
    "|||",
    "|",
    "<s>",
    "</s>",
    "<unk>",
    "&",
    "&amp;",
    "amp;",
    "[X]",
    '"',
    "'",
    "#",
    "\\",
    "ž",
    "\xa0",
    "a=",
]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=2).map("".join)

FILES = {
    "moses.ini": """
[input-factors]
0
[mapping]
0 T 0  # a comment
[distortion-limit]
4
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TM num-features=2 path=phrases table-limit=7 input-factor=0 output-factor=0
LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff path=reordering
Distortion
KENLM name=LM0 factor=0 path=lm order=2
[weight]
WordPenalty0= -1
PhrasePenalty0= 0.25
TM= 1 0.01
LexicalReordering0= 1 1 1 1 1 1
Distortion0= 0.5
LM0= 2
""",
    "phrases": "a ||| x ||| 0.5 1 ||| 0-0 ||| 1 1 1 ||| |||\nb ||| &quot; ||| 0.25 0\nc  |||  ||| 1 1\n",
    "reordering": "b ||| &quot; ||| .1 .2 .3 .4 .5 .6\n"
    "d ||| x ||| 1 1 1 1 1 .5\na ||| x ||| .7 .1 .1 .1 .1 .1\n",
    "lm": "\\data\\\nngram 1=5\nngram 2=3\n\n\\1-grams:\n-9 <unk>\n0 <s>\n-5 </s>\n-5 x\n-5 &quot;\n\n"
    "\\2-grams:\n-1 <s> &quot;\n-1 &quot; x\n-1 x </s>\n\n\\end\\\n",
}


def write_model(folder, name="moses.ini", old="", new=""):
    assert old in FILES[name]
    for file, text in (FILES | {name: FILES[name].replace(old, new, 1)}).items():
        (folder / file).write_text(text, encoding="utf-8")
    return folder / "moses.ini"


def test_features_are_defined_as_in_moses(tmp_path):
    moses = read_model(write_model(tmp_path))
    assert (moses.search.table_limit, moses.model.distortion_limit) == (7, 4)
    entry = NbestEntry.parse(*translate_tokenized(moses, ["a b"], nbest=1))
    assert entry.tokens == ["&quot;", "x"]
    assert entry.spans == [(range(1, 2), range(1)), (range(1), range(1, 2))]
    expected = {
        "LexicalReordering0": [0, math.log(0.1), math.log(0.3), 0, math.log(0.5), 0],
        "Distortion0": [-3],
        "LM0": [-3 * math.log(10)],
        "WordPenalty0": [-2],
        "PhrasePenalty0": [2],
        "TM": [math.log(0.125), -100],
    }
    assert list(entry.features.items()) == [(name, pytest.approx(v)) for name, v in expected.items()]
    assert entry.total == pytest.approx(math.log(0.015 * 0.125) - 1.5 - 6 * math.log(10) + 2 + 0.5 - 1)


def test_tokenised_lines_are_streamed_one_for_one_and_as_they_are(tmp_path, monkeypatch):
    monkeypatch.setattr("unmt.translators.moses.CHUNK_LINES", 2)
    moses, lines = read_model(write_model(tmp_path)), ["a", "", "c\t a ", "A\xa0,", "|||"]
    assert list(translate_tokenized(moses, lines)) == ["x", "", "x", "A\xa0,", "|||"]
    scores = [float(line.split("\t")[1]) for line in translate_tokenized(moses, lines, scores=True)]
    assert scores[4] == pytest.approx(-100 - 28 * math.log(10) + 1.25, abs=1e-3)
    entries = list(map(NbestEntry.parse, translate_tokenized(moses, lines, nbest=3)))
    assert [(entry.sentence, entry.total) for entry in entries] == [
        (i, pytest.approx(score, abs=1e-3)) for i, score in enumerate(scores)
    ]
    assert entries[4].tokens == ["&#124;" * 3]
    unread = iter(lines)
    next(translate_tokenized(moses, unread))
    assert len(list(unread)) == 3


def test_a_feature_left_out_weighs_nothing(tmp_path):
    ini = write_model(tmp_path)
    write_lines(ini, [line for line in read_raw_lines(ini) if not line.startswith(("Lexical", "Distortion"))])
    moses = read_model(ini)
    assert (moses.model.weight("distortion"), moses.model.table.reordering) == (0, None)
    entry = NbestEntry.parse(*translate_tokenized(moses, ["a"], nbest=1))
    assert list(entry.features) == ["LM0", "WordPenalty0", "PhrasePenalty0", "TM"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("moses.ini", "Distortion\n", "OpSequenceModel path=x\n", "line 14: the feature OpSequenceModel"),
        ("moses.ini", "DictionaryMemory", "DictionaryCompact", "PhraseDictionaryCompact is not"),
        ("moses.ini", "[mapping]", "[xml-input]", r"section \[xml-input\]"),
        ("moses.ini", "[mapping]", "[search-algorithm]\n3\n[mapping]", r"\[search-algorithm\] 3"),
        ("moses.ini", "0\n[mapping]", "0\n1\n[mapping]", r"\[input-factors\] 1"),
        ("moses.ini", "\n4\n", "\n99\n", "distortion-limit"),
        ("moses.ini", "wbe-msd", "hier-mslr", "type=hier-mslr"),
        ("moses.ini", "order=2", "oov-feature=1", "KENLM with oov-feature=1"),
        ("moses.ini", "output-factor=0", "output-factor=0,1", "output-factor=0,1"),
        ("moses.ini", "Distortion\n", "KENLM path=lm\n", "a second KENLM"),
        ("moses.ini", "KENLM name", "# ", "no KENLM"),
        ("moses.ini", " path=lm", "", "KENLM needs path"),
        ("moses.ini", "path=lm", "path=absent", "LM0 needs .*absent"),
        ("moses.ini", "TM= 1 0.01", "TM= 1", "TM has 1 weights and needs 2"),
        ("moses.ini", "LM0= 2", "LM0= two", "line 22: expected"),
        ("moses.ini", "LM0= 2", "LM0= 2\nLM0= 3", "twice"),
        ("moses.ini", "LM0= 2", "LM0= 2\nLM1= 3", "LM1 has weights"),
        ("moses.ini", "[input-factors]", "text", "line 2: expected a section"),
        ("phrases", "0.25 0", "0.25", "phrases, line 2"),
        ("phrases", "0.25 0", "", "phrases, line 2"),
        ("phrases", "0.25 0", "0.25 -1", "phrases, line 2"),
        ("phrases", "c  |||", "c", "phrases, line 3"),
        ("phrases", FILES["phrases"], "", "phrases: the table is empty"),
        ("reordering", ".7", "x", "reordering, line 3"),
        ("lm", "\\data", "mmap lm format\0", "binary format"),
    ],
)
def test_what_is_unsupported_or_broken_is_refused_by_name(tmp_path, name, old, new, message):
    with pytest.raises(UserError, match=message):
        read_model(write_model(tmp_path, name, old, new))


@settings(derandomize=True, deadline=None)
@given(WORDS)
def test_escaping_hides_what_moses_reserves_and_can_be_undone(word):
    assert unescape(escape(word)) == word
    assert not set(escape(word)) & set("|<>[]")


@st.composite
def models(draw):
    words = draw(st.lists(WORDS, min_size=1, max_size=5, unique=True))
    phrase = st.lists(st.integers(0, len(words) - 1), max_size=3).map(tuple)
    pairs = draw(st.lists(st.tuples(phrase.filter(len), phrase), min_size=1, max_size=8, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    table = PhraseTable.build(
        *(Ragged.from_rows(side) for side in zip(*pairs, strict=True)),
        rng.uniform(-60, 2, (len(pairs), draw(st.integers(1, 5)))),
        rng.uniform(-3, 0, (len(pairs), 6)) if draw(st.booleans()) else None,
    )
    lm = estimate(WordCorpus.from_tokens([words, words[::2]]), 3, ())
    weights = rng.uniform(size=len(weight_vector(table)))
    return PhraseModel(words, words, table, lm, weights, draw(st.integers(0, 6)))


def pairs_of(model):
    table = model.table
    scores = table.scores if table.reordering is None else np.hstack([table.scores, table.reordering])
    return {
        (
            tuple(model.source_words[i] for i in source),
            tuple(model.target_words[i] for i in target),
        ): row.tolist()
        for source, target, row in zip(table.sources(), table.targets, scores, strict=True)
    }


@settings(derandomize=True, deadline=None, max_examples=40)
@given(models())
def test_an_exported_model_reads_back(tmp_path_factory, model):
    ini = export_model(model, tmp_path_factory.mktemp("moses"), table_limit=33)
    lines = gzip.decompress((ini.parent / "phrase-table.gz").read_bytes()).splitlines()
    assert {line.count(b"|") for line in lines} == {6}
    moses = read_model(ini)
    copy = moses.unescaped()
    assert pairs_of(copy) == {pair: pytest.approx(row, abs=1e-5) for pair, row in pairs_of(model).items()}
    assert copy.named_weights == model.named_weights
    assert (copy.distortion_limit, moses.search.table_limit) == (model.distortion_limit, 33)
    sentences = [model.source_words, model.source_words[::-1]]
    assert copy.lm.score(sentences) == pytest.approx(model.lm.score(sentences), abs=1e-4)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(models())
def test_an_nbest_list_reads_back(tmp_path_factory, model):
    path = tmp_path_factory.mktemp("nbest") / "list.gz"
    entries = list(nbest_entries(decode(model, [model.source_words * 2, []], nbest=4), model))
    write_lines(path, map(str, entries))
    for entry, copy in zip(entries, read_nbest(path), strict=True):
        assert (copy.sentence, copy.spans) == (entry.sentence, entry.spans)
        assert copy.tokens == [token.replace("|", "&#124;") for token in entry.tokens]
        assert copy.features == {name: pytest.approx(values) for name, values in entry.features.items()}
        assert copy.total == pytest.approx(entry.total)


def test_the_span_that_moses_writes_for_a_deleted_first_word_is_empty():
    entry = NbestEntry.parse("0 ||| x ||| LM0= -1 ||| -1 ||| 0=0-18446744073709551615 1=0")
    assert entry.spans == [(range(1), range(0)), (range(1, 2), range(1))]


def test_a_broken_nbest_list_is_refused_by_line(tmp_path):
    write_lines(tmp_path / "list", ["0 ||| a ||| LM0= -1 ||| -1", "1 ||| a ||| -1 ||| -1"])
    with pytest.raises(UserError, match="list, line 2"):
        list(read_nbest(tmp_path / "list"))
