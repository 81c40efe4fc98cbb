import subprocess
import sys

import pytest

from unmt.data.orthography import Orthography
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.smt.decoder import NARROW
from unmt.smt.lm import estimate
from unmt.smt.model import PhraseModel, weight_vector
from unmt.smt.phrase_table import PhraseTable
from unmt.translators.phrase_based import MAX_TOKENS, PhraseBasedTranslator

TEXT = {
    "de": ["Der Hund hat 2 Bälle.", "Hat der Hund zwei oder 3 Jahre?", "Der Hund hat 4 Bälle!"],
    "cs": ["Pes má 2 míče.", "Má pes dva nebo 3 roky?", "Pes má 4 míče!"],
}
# The first pairs are the likeliest, and would change, drop or invent a number.
HARMFUL = [("2", "3"), ("3", ""), ("zwei", "2"), ("hat 4", "má"), ("2 bälle", "4 míče"), ("!", "pes")]
SOUND = [
    *[("der", ""), ("hund", "pes"), ("hat", "má"), ("bälle", "míče"), ("zwei", "dva"), (".", ".")],
    ("4 jahre", "4 roky"),
]


@pytest.fixture(scope="module")
def translator():
    corpora = {lang: WordCorpus.from_lines(lines) for lang, lines in TEXT.items()}
    models = {}
    for src, tgt, step in ("de", "cs", 1), ("cs", "de", -1):
        rows = [(*pair[::step], -9.0 * (pair in SOUND)) for pair in HARMFUL + SOUND if pair[::step][0]]
        sources, targets = (
            Ragged.from_rows([corpora[lang].index[word] for word in row[side].split()] for row in rows)
            for side, lang in enumerate((src, tgt))
        )
        table = PhraseTable.build(sources, targets, [row[2:] for row in rows])
        lm = estimate(corpora[tgt], 2, ())
        models[src, tgt] = PhraseModel(
            corpora[src].words, corpora[tgt].words, table, lm, weight_vector(table), 0
        )
    return PhraseBasedTranslator(
        models, {lang: Orthography.learn(text) for lang, text in TEXT.items()}, NARROW
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Der Hund hat 2 Bälle.", "Pes má 2 míče."),
        ("Der Hund hat 3 Bälle.", "Pes má 3 míče."),
        ("Der Hund hat 4 Bälle.", "Pes má 4 míče."),
        ("Der Hund hat zwei Bälle.", "Pes má dva míče."),
        ("Der Hund hat 4 Jahre.", "Pes má 4 roky."),
        ("McCoy hat https://Example.org/A?b=1&c.", "McCoy má https://Example.org/A?b=1&c."),
        ("Hund ||| <s> & Hund", "Pes ||| <s> & pes"),
        ("Der Hund hat %s oder {name} in C:\\Hund\\a.txt.", "Pes má %s oder {name} in C:\\Hund\\a.txt."),
        ("?!", "?!"),
        ("Der.", "Der."),
        ("Xyzzy 猫", "Xyzzy 猫"),
        ("", ""),
    ],
)
def test_names_numbers_and_symbols_come_through(translator, source, expected):
    assert translator.translate(source, "de", "cs") == expected


def test_chunks_that_overlap_keep_their_order(translator, monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr("unmt.translators.base.CHUNK_CHARACTERS", 50)
    lines = [f"Der Hund hat {n} Bälle." for n in range(40)]
    assert translator.translate(lines, "de", "cs") == [
        translator.translate(line, "de", "cs") for line in lines
    ]


def test_an_overlong_sentence_is_split_and_nothing_is_lost(translator):
    source = " ".join(["hat"] * 3 * MAX_TOKENS)
    assert not translator.fits(source)
    assert translator.translate(source, "de", "cs") == source.replace("hat", "má")


def test_a_folder_holds_both_directions_and_each_word_list_once(translator, tmp_path):
    translator.save(tmp_path)
    loaded = PhraseBasedTranslator.load(tmp_path)
    assert (loaded.directions, loaded.search) == (translator.directions, NARROW)
    for src, tgt in loaded.directions:
        assert loaded.translate(TEXT[src], src, tgt) == translator.translate(TEXT[src], src, tgt)
    lists = [path for path in tmp_path.rglob("*.json") if not path.name.startswith("orthography")]
    assert sum('"míče"' in path.read_text(encoding="utf-8") for path in lists) == 1


def test_importing_does_not_load_torch():
    code = (
        "import sys, unmt.translators.phrase_based, unmt.translators.moses; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
