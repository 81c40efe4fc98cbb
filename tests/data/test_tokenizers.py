import pytest
from hypothesis import given
from hypothesis import strategies as st

from unmt.corpora.demo import generate
from unmt.data.orthography import Orthography
from unmt.data.piece_encoder import PieceEncoder
from unmt.data.sentences import join_sentences, split_sentences, split_to_fit
from unmt.data.subwords import MAX_PIECES, Subwords
from unmt.data.text import as_block, normalize
from unmt.data.vocabulary import Vocabulary
from unmt.data.words import WordCorpus, _split, count_words, lower_tokens, split_chunk, tokenize

lines = st.one_of(st.text(), st.text("aÄb 1.,!?'\"-।。我@:/▁<s>"), st.text('कर्\u200dाें१ .?"”।॥:a')).map(
    normalize
)


@pytest.fixture(scope="module")
def subwords():
    return Subwords.learn(generate(300, 0)["cs"], 400)


@given(lines)
def test_subwords_give_any_text_back(subwords, line):
    assert subwords.decode(subwords.encode([line])) == [line]


@given(lines)
def test_tokens_and_sentences_lose_nothing_but_spaces(line):
    assert "".join(tokenize(line)) == line.replace(" ", "")
    sentences = split_sentences(line)
    assert all(sentences)
    assert "".join(sentences).replace(" ", "") == line.replace(" ", "")


@given(st.text("awŽक我1.,:!?'", min_size=1, max_size=6))
def test_the_short_cut_for_plain_words_gives_what_the_rules_do(chunk):
    assert split_chunk(chunk) == _split(chunk)


@given(st.lists(st.one_of(lines, st.text(), st.text("a. \n\r")), max_size=5))
def test_a_corpus_of_lines_has_their_tokens(text):
    found, wanted = WordCorpus.from_lines(text), WordCorpus.from_tokens(map(lower_tokens, text))
    assert found.words == wanted.words
    assert [row.tolist() for row in found.sentences] == [row.tolist() for row in wanted.sentences]


def test_sentences_too_long_for_a_model_become_several_rows_in_their_place(subwords, tmp_path):
    short = generate(40, 1)["cs"]
    text = [" ".join(short[:20]), short[0], short[1], " ".join(short[20:]).upper(), short[2]]
    Vocabulary(subwords, {"cs": Orthography.learn(short), "de": Orthography.learn([])}).save(tmp_path)
    rows = PieceEncoder(tmp_path, "cs")(as_block(text))
    assert len(rows) >= len(text) + 2
    assert rows.lengths.max() <= MAX_PIECES
    assert " ".join(subwords.decode(rows)).lower() == " ".join(text).lower()


def test_a_sentence_is_measured_as_the_model_reads_it(tmp_path):
    subwords = Subwords.learn(["Abcdef x"] * 100, 400)
    Vocabulary(subwords, {"cs": Orthography.learn(["x abcdef"])}).save(tmp_path)
    sentence = "Abcdef" + " x" * (MAX_PIECES - 1)
    assert subwords.fits(sentence) and not subwords.fits(sentence.lower())
    assert PieceEncoder(tmp_path, "cs")(as_block([sentence])).lengths.max() <= MAX_PIECES


@given(lines.filter(bool), st.integers(1, 12))
def test_long_sentences_are_split_until_they_fit(line, limit):
    pieces = list(split_to_fit(line, lambda piece: len(piece) <= limit))
    assert all(0 < len(piece) <= limit for piece in pieces)
    assert "".join(pieces).replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize(
    "tokens",
    [
        [
            "See",
            "https://a.example/b?c=1",
            "or",
            "me@a.example",
            "ftp://a.example/b",
            "a1.example.org/c",
            ".",
        ],
        ["Ein", "T-Shirt", "für", "-5", "1.234,50", "€"],
        ["नेपाली", "भाषा", "हो", "।"],
    ],
)
def test_addresses_numbers_and_words_with_marks_stay_whole(tokens):
    assert tokenize(" ".join(tokens[:-1]) + tokens[-1]) == tokens


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Novák přišel 3. května.", "„Ahoj!“", "Je to např. pes?"],
        ["Er hat z. B. einen Hund.", "J. Smith nicht."],
        ["यह घर है।", "वह कौन है?"],
        ["Mrs. Smith bzw. Herr Meier.", "یہ گھر ہے۔", "ეს სახლია.", "ის დიდია."],
        ["他走了。", "“好”她说。"],
    ],
)
def test_sentence_ends(sentences):
    assert split_sentences(join_sentences(sentences)) == sentences


def test_a_long_address_is_split_off_whole():
    address = "https://a.example/" + "x" * 50
    assert list(split_to_fit(f"See {address}", lambda piece: " " not in piece)) == ["See", address]


def test_pieces_of_unspaced_scripts_count_as_words():
    subwords = Subwords.learn(["我们好", "他们走了", "walking"] * 9, 300)
    assert subwords.starts_word[subwords.encode(["他好我走"]).values].all()
    assert count_words("他们走了") == 3 and count_words("a b") == 2


def test_orthography_restores_case_and_spacing():
    text = [
        'Der Hund (alt) sagt: "wau", und der Mann geht\'s an.',
        "Ein Mann sieht ein Haus in Prag.",
        "Prag ist alt.",
    ]
    orthography = Orthography.learn(text)
    assert [orthography.write(lower_tokens(line), "X") for line in text] == text
    assert [orthography.truecase(line)[:4] for line in text] == ["der ", "ein ", "Prag"]
    assert orthography.truecase("EIN MANN IN PRAG.") == "ein Mann in Prag."
    assert orthography.write(lower_tokens("mcdonald mag c++."), "Má rád C++ McDonald") == "McDonald mag C++."
    assert orthography.capitalize("ein Mann", "muž") == "ein Mann"
    assert orthography.capitalize("www.a.example ist alt", "Web") == "www.a.example ist alt"


@given(
    st.lists(st.sampled_from(["Hund", "und", "Prag,", "(alt)", "„wau“", "geht's", "1,5", "T-Shirt", "घर।"]))
)
def test_detokenising_undoes_tokenising(words):
    line = " ".join(["Ein", *words]) + "."
    orthography = Orthography.learn(["Ein Hund und Prag, (alt) „wau“ geht's 1,5 T-Shirt घर। ein Hund."])
    assert orthography.write(lower_tokens(line), "X") == line


def test_dotted_and_dotless_i_keep_their_capitals():
    text = ["İki kız ırmak kıyısında.", "Irmak İzmir için iki kat akar."]
    orthography = Orthography.learn(text)
    assert lower_tokens("İki iki") == ["iki", "iki"]
    assert [orthography.truecase(line)[:4] for line in text] == ["iki ", "ırma"]
    assert [orthography.capitalize(orthography.truecase(line), "X") for line in text] == text
    assert Orthography.learn(["It is it."]).capitalize("it is", "X") == "It is"


def test_word_ids_follow_frequency_and_survive_saving(tmp_path):
    WordCorpus.from_lines(["b A a", "", "c a b"]).save(tmp_path / "corpus")
    corpus = WordCorpus.load(tmp_path / "corpus")
    assert corpus.words == ["a", "b", "c"]
    assert [row.tolist() for row in corpus.sentences] == [[1, 0, 0], [], [2, 0, 1]]


def test_a_stray_capital_inside_a_word_goes_but_a_usual_or_copied_one_stays():
    orthography = Orthography.learn(["Má růžovém iPhone a ebay."])
    assert orthography.capitalize("má růžovéM iPhone a eBay", "Er hat eBay") == "Má růžovém iPhone a eBay"


def test_an_operator_that_stands_apart_in_the_source_does_so_in_the_translation():
    orthography = Orthography.learn(["Zadejte =suma nebo =min."])
    assert orthography.write(["n", "=", "0"], "n = 0") == "n = 0"
    assert orthography.write(["zadejte", "=", "min"], "tippe =max") == "Zadejte =min"
