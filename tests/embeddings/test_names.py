import numpy as np

from unmt.data.orthography import Orthography
from unmt.data.ragged import Ragged
from unmt.data.words import WordCorpus
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.names import keep_names


def test_names_lose_their_entries_but_nouns_and_spellings_of_one_name_keep_them():
    de, cs = ["rosa", "hund", "prag", "mit rosa"], ["milada", "pes", "praha", "s"]
    lines = [["so Rosa Hund in Prag"] * 30, ["tak Milada pes Praha"] * 30]
    diagonal = Ragged.from_rows([i] for i in range(4)), np.zeros(4, np.float32)
    forward, backward, _ = keep_names(
        Induction(Lexicon(de, cs, *diagonal), Lexicon(cs, de, *diagonal), 1.0),
        [WordCorpus.from_lines(text) for text in lines],
        [Orthography.learn(text) for text in lines],
    )
    assert [word for word in de if forward.translations(word)] == ["hund", "prag"]
    assert [word for word in cs if backward.translations(word)] == ["pes", "praha", "s"]
