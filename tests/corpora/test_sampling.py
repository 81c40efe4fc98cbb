from collections import Counter

from unmt.corpora.sampling import sample, usable_rows


def test_a_sample_has_the_exact_size_keeps_the_order_and_follows_the_seed():
    first, again, other = (list(sample(range(500), 500, 40, seed)) for seed in (1, 1, 2))
    assert len(first) == len(other) == 40 and first == sorted(set(first))
    assert first == again != other
    assert list(sample(range(5), 5, 40, 1)) == list(range(5))


def test_every_subset_is_as_likely():
    counts = Counter(tuple(sample(range(5), 5, 2, seed)) for seed in range(4000))
    assert len(counts) == 10 and all(330 < count < 470 for count in counts.values())


def test_a_row_with_one_bad_side_is_dropped_whole():
    rows = [(b"a\n", b"\xe8\n"), (b" \r\n", b"b\n"), ("x\ufffd\n".encode(), b"c\n"), (b"d\n", "č".encode())]
    dropped = Counter()
    assert list(usable_rows(rows, dropped)) == [["d\n", "č"]]
    assert dropped == {"lines with invalid bytes": 2, "blank lines": 1}
