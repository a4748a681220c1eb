"""Tables of hits."""

import tracemalloc
from pathlib import Path

import pytest

from skfold.io import _hits, _text, read_hits
from tests.io.samples import BLAST, HITS


def read(text, **options):
    Path("f").write_text(text)
    return read_hits("f", **options)


@pytest.mark.parametrize(
    "numbers",
    [
        "1e-30 120 55.0 100 1 100 1 100 110 130",  # E-value and score first, lengths last
        "55.0 100 45 0 1 100 1 100 110 130",  # lengths last
        "55.0 100 45 0 1 100 1 100 120.5 1e-30",  # score before E-value
        "0.55 100 45 0 1 100 1 100 0.91 0.77",  # coverages last
        "0.0 120 100 100 1 100 1 100 5 2",  # mismatches and gaps last
    ],
)
def test_other_twelve_columns_are_refused(numbers):
    with pytest.raises(ValueError, match=r"^f: line 1: .*not the standard.*columns="):
        read(f"q t {numbers}\n".replace(" ", "\t"))


@pytest.mark.parametrize("numbers", ["0.0 900", "3 18.5", "250 14.2", "0.91 88"])
def test_standard_columns_of_strong_and_weak_hits(numbers):
    found = read(f"q t 25.0 40 30 0 1 40 1 40 {numbers}\n")
    assert found.tolist() == [("q", "t", *map(float, numbers.split()))]


@pytest.mark.parametrize(
    "columns", ["6 std qlen", "std qlen", ["std", "qlen"], "7 std evalue qlen"]
)
def test_columns_as_blast_takes_them(columns):
    assert read(BLAST.replace("\n", "\t99\n"), columns=columns).tolist() == HITS


def test_empty_file_has_no_hits_even_in_a_folder():
    assert read("").query.tolist() == []
    Path("tmp").mkdir()
    Path("more").write_text(BLAST)
    assert read_hits(".").tolist() == HITS


def test_blocks_change_neither_hits_nor_line_numbers(monkeypatch):
    monkeypatch.setattr(_text, "_BLOCK", 150)
    monkeypatch.setattr(_hits, "_BATCH", 7)
    report = "# BLASTP\n# 0 hits found\n" * 20 + f"# 2 hits found\n{BLAST}" * 20
    assert read(report).tolist() == HITS * 20
    with pytest.raises(ValueError, match=r"line 101: .*'x'"):
        read(report + BLAST.replace("52.4", "x"))


def test_one_long_id_does_not_widen_every_row():
    Path("f").write_text(BLAST * 2000 + BLAST.replace("t1", "t" * 10_000))
    tracemalloc.start()
    hits = read_hits("f")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert (hits.target == "t1").sum() == 2000
