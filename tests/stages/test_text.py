"""From a user's files to training text, through `data=text` and the cache."""

import bz2
import gzip
import lzma
import unicodedata

import pytest

from unmt.corpora.demo import generate
from unmt.corpora.parallel import split_paragraphs
from unmt.data.text import read_lines, write_lines
from unmt.errors import UserError
from unmt.pipeline.cache import Cache
from unmt.recipes.sources import Text
from unmt.stages.pairs import ParallelText
from unmt.stages.pieces import JointVocabulary, Pieces
from unmt.stages.text import Monolingual, Words

LINES = generate(220, 3)
SETS = {"train": slice(200), "valid": slice(200, 210), "test": slice(210, 220)}
SAVED_AS = {  # the suffix, data.encoding, and the bytes of a text
    "bom": ("", "utf-8", lambda text: text.encode("utf-8-sig")),
    "crlf": ("", "utf-8", lambda text: text.replace("\n", "\r\n").encode()),
    "decomposed": ("", "utf-8", lambda text: unicodedata.normalize("NFD", text).encode()),
    "no final newline": ("", "utf-8", lambda text: text.rstrip().encode()),
    "blank lines": ("", "utf-8", lambda text: text.replace("\n", "\n \n").encode()),
    "nbsp": ("", "utf-8", lambda text: text.replace(" ", "\u00a0").encode()),
    "separators": ("", "utf-8", lambda text: text.replace(" ", "\u2028", 3).replace(" ", "\f", 3).encode()),
    "gz": (".gz", "utf-8", lambda text: gzip.compress(text.encode())),
    "bz2": (".bz2", "utf-8", lambda text: bz2.compress(text.encode())),
    "xz": (".xz", "utf-8", lambda text: lzma.compress(text.encode())),
    "notepad": ("", "utf-16", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
    "cp1250": (".gz", "cp1250", lambda text: gzip.compress(text.encode("cp1250"))),
}


def prepare(folder, suffix="", encoding="utf-8", save=str.encode, changed=None):
    """The Czech monolingual text and the parallel text, as built."""
    folder.mkdir(exist_ok=True)
    for name, part in SETS.items():
        for language in ("cs", "de"):
            lines = (changed or {}).get(f"{name}.{language}", LINES[language][part])
            (folder / f"{name}.{language}{suffix}").write_bytes(save("".join(f"{line}\n" for line in lines)))
    mono = {"mono_src": folder / f"train.de{suffix}", "mono_tgt": folder / f"train.cs{suffix}"}
    prefixes = {"parallel": folder / "train", "valid": folder / "valid", "test": folder / "test"}
    cache = Cache(folder / "cache")
    corpora = Text("de", "cs", encoding=encoding, **mono, **prefixes).corpora(cache)
    text = Monolingual("cs", (corpora.monolingual["cs"],), corpora.references("cs"))
    parallel = ParallelText(corpora.parallel, corpora.references("cs", "de"), {"cs": text})
    return cache.build(text), cache.build(parallel)


def pairs_in(built):
    return list(zip(*(read_lines(built.output / f"text.{code}") for code in ("cs", "de")), strict=True))


def paragraphs(lines):
    return [" ".join(lines[start : start + 20]) for start in range(0, len(lines), 20)]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("variant", SAVED_AS)
def test_files_as_people_save_them_give_the_same_training_text(tmp_path, clean, variant):
    built = prepare(tmp_path / "moje čeština (1)", *SAVED_AS[variant])
    assert [stage.digest for stage in built] == [stage.digest for stage in clean]


def test_worker_processes_prepare_what_one_process_does(tmp_path, monkeypatch):
    def digests(name):
        text, cache = Monolingual("cs", (tmp_path / "cs",), ()), Cache(tmp_path / name)
        stages = text, Words(text), Pieces(JointVocabulary({"cs": text}, 400), text, "cs")
        return [(built.digest, built.facts) for built in map(cache.build, stages)]

    write_lines(tmp_path / "cs", ["", *LINES["cs"]])
    alone = digests("alone")
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr("unmt.data.text.BLOCK_BYTES", 500)
    assert digests("spread") == alone


def test_another_encoding_is_refused_with_file_line_and_option(tmp_path):
    with pytest.raises(UserError, match=r"train\.cs, line 1: byte 0xff is not UTF-8; .* data\.encoding"):
        prepare(tmp_path, save=lambda text: text.encode("utf-16"))
    with pytest.raises(UserError, match=r"train\.cs, line 1: .* data\.encoding"):
        Cache(tmp_path / "cache").build(Monolingual("cs", (tmp_path / "train.cs",), ()))


def test_paragraphs_are_split(tmp_path, clean):
    changed = {f"train.{language}": paragraphs(LINES[language][:200]) for language in ("cs", "de")}
    text, parallel = prepare(tmp_path, changed=changed)
    sentences = [*Monolingual.sample(text.output), *Monolingual.held_out(text.output)]
    assert sorted(" ".join(sentences).split()) == sorted(" ".join(LINES["cs"][:200]).split())
    assert len(set(sentences) & set(LINES["cs"])) > 180  # "trh." passes for an abbreviation
    assert len(set(pairs_in(parallel)) & set(pairs_in(clean[1]))) > 0.85 * clean[1].facts["pairs"]


def test_sentences_that_a_translator_joined_stay_together():
    a = ["Der Hund schläft.", "Es regnet schon den ganzen Tag lang.", "Die Straße ist nass und leer.", "Gut."]
    b = ["The dog sleeps.", "It has been raining all day long, and the street is wet and empty.", "Good."]
    expected = [(a[0], b[0]), (f"{a[1]} {a[2]}", b[1]), (a[3], b[2])]
    assert split_paragraphs(" ".join(a), " ".join(b)) == expected
    assert split_paragraphs(" ".join(a), "One sentence.") == [(" ".join(a), "One sentence.")]


def test_references_are_kept_out_and_what_is_dropped_is_counted(tmp_path, clean):
    cs, de = LINES["cs"], LINES["de"]
    changed = {
        "train.cs": [*cs[:200], "", cs[200], f"{cs[215]} {cs[216]}"],
        "train.de": [*de[:200], "Allein.", "Anders.", "Auch anders."],
    }
    text, parallel = prepare(tmp_path, changed=changed)
    assert (text.digest, parallel.digest) == (clean[0].digest, clean[1].digest)
    assert text.facts["dropped"] == {"validation or test sentences": 3, "blank lines": 1}
    assert parallel.facts["dropped"] == {
        "pairs with a held-out sentence": text.facts["held_out"],
        "pairs with a validation or test sentence": 2,
        "pairs with a blank side": 1,
    }
    assert not {pair[0] for pair in pairs_in(parallel)} & {*Monolingual.held_out(text.output), *cs[200:]}


def test_parallel_text_that_is_all_test_text_is_refused(tmp_path):
    changed = {"test.cs": ["Jiná."] * 200, "test.de": LINES["de"][:200]}
    with pytest.raises(UserError, match=r"train\.de have no pair to train on, only 200 pairs with a valid"):
        prepare(tmp_path, changed=changed)


def test_a_line_of_an_earlier_file_is_not_taken_again(tmp_path, clean):
    write_lines(tmp_path / "parallel", LINES["cs"][:150])
    write_lines(tmp_path / "mono", LINES["cs"][100:200])
    built = Cache(tmp_path / "cache").build(Monolingual("cs", (tmp_path / "parallel", tmp_path / "mono"), ()))
    assert built.digest == clean[0].digest
    assert built.facts["dropped"] == {"lines that the parallel text has too": 50}
