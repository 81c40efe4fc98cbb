import numpy as np
import pytest

from unmt.data.words import WordCorpus
from unmt.embeddings.device import CPU
from unmt.embeddings.lexicon import Induction, Lexicon
from unmt.embeddings.seeds import NO_SEEDS, Seeds, add_seeds, read_entries
from unmt.errors import UserError

CORPORA = WordCorpus.from_lines(["hund katze"] * 5), WordCorpus.from_lines(["pes kočka"] * 5)
CROSSED = np.array([[0, 2], [2, 0]], np.float32)
FOUND = Induction(
    *(
        Lexicon.from_neighbours(CORPORA[i].words, CORPORA[1 - i].words, CPU.top_k(CROSSED, 2), 1)
        for i in (0, 1)
    ),
    0.5,
)


def entries(lexicon):
    rows = zip(lexicon.candidates.row_ids(), lexicon.candidates.values, lexicon.scores, strict=True)
    return {(lexicon.sources[i], lexicon.targets[j]): score for i, j, score in rows}


def test_seeds_overrule_and_extend_both_lexicons_alike():
    seeds = Seeds([("hund", "pes"), ("eis", "zmrzlina"), ("heißer hund", "párek")], [4, 4, 4])
    forward, backward, _ = add_seeds(FOUND, seeds, CORPORA)
    assert [target for target, _ in forward.translations("hund")] == ["pes", "kočka"]
    assert forward.translations("katze") == FOUND.forward.translations("katze")
    assert backward.translations("párek") == [("heißer hund", 1)]
    assert entries(forward) == {(a, b): score for (b, a), score in entries(backward).items()}
    assert add_seeds(FOUND, NO_SEEDS, CORPORA) is FOUND


def test_forms_of_a_stem_pool_their_counts_and_a_stray_link_is_doubted():
    seeds = Seeds([("a", "x"), ("as", "x"), ("a", "y"), ("b", "y"), ("c", "x")], [5, 4, 1, 8, 9])
    pairs, sure = seeds.among({"a": 0, "as": 0, "b": 1}, {"x": 0, "y": 1})
    assert pairs.T.tolist() == [[0, 0], [0, 1], [1, 1]]
    assert sure == pytest.approx([9 / 10, 1 / 10, 8 / 9])


def test_coverage_is_that_of_the_less_covered_language():
    assert Seeds([("hund", "pes"), ("katze", "kocour")], [4, 4]).coverage(CORPORA) == 0.5
    assert (
        Seeds([("hund", "pes"), ("katze", "kočka")], [4, 1]).coverage(CORPORA) == 0.5
    )  # one link may be chance
    assert NO_SEEDS.coverage(CORPORA) == 0


@pytest.mark.parametrize("line", ["hund", "heißer hund párek", "hund\tpes\t0.5", "hund\t"])
def test_a_line_that_is_no_entry_is_named(tmp_path, line):
    (tmp_path / "words").write_text(f"eis zmrzlina\n\n{line}\n", encoding="utf-8")
    with pytest.raises(UserError, match="words, line 3"):
        read_entries(tmp_path / "words")
