"""Alignments and profiles, as search tools write them."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from skfold.io import read_fasta, read_msa, read_profile
from tests.helpers import AMINO_ACIDS

COMPLEX = (
    "#4,3\t1,2\n>101\t102\nMKVLGGS\n>x\ty\nMRaV-GdAS\n>101\nMKVL---\n>102\n----GGS\n>z\n----G-S\n"
)


def read(text, reader=read_msa, **options):
    Path("f").write_text(text)
    return reader("f", **options)


def stockholm(*lines):
    return "\n".join(["# STOCKHOLM 1.0", *lines, "//"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (stockholm("q MKVL", "h M*VL"), ("MKVL", "MXVL")),
        (stockholm("q MKVL", "h MK*-"), ("MKVL", "MK--")),
        (stockholm("q M*VL*-", "h MKVLAA"), ("MXVL", "MKVL")),
        (">q\nMKVL*\n>h\nMRaaVL-\n", ("MKVL", "MRVL")),
        (">q\nMKVL*\n>h\nMRVL\n", ("MKVL", "MRVL")),
        (">q\nMKVL\n>h\nMRVL*\n", ("MKVL", "MRVL")),
        (">q_consensus\nMKVL\n>h\nMR-L\n", ("MKVL", "MR-L")),
        (">q\nMKVL\n>h_consensus\nMR-L\n", ("MKVL", "MR-L")),
        ("#name of it\n>name_consensus\nMxVL\n>q\nMKVL\n", ("MKVL",)),
        (stockholm("q MKVL", "q MKVL"), ("MKVL",)),
        (stockholm("q MKVL", "h MKVL", "q MKVL"), ("MKVL", "MKVL")),
        (stockholm("q MK", "", "q MK"), ("MKMK",)),
        (stockholm("q MK", "h MR", "q VL", "h -L"), ("MKVL", "MR-L")),
        ("#4\t2\n>101\nMKVL\n>101\nMKVL\n>h\nMR-L\n", ("MKVL", "MR-L")),
    ],
)
def test_rows(text, expected):
    assert read(text).msa == expected


def test_complex_is_read_a_chain_at_a_time():
    assert read(COMPLEX, record=0).msa == ("MKVL", "MRV-")
    assert read(COMPLEX, record="102").msa == ("GGS", "GAS", "G-S")
    unpaired = "#4,3\t1,1\n" + COMPLEX[COMPLEX.index(">101\n") :]
    assert read(unpaired, record="102").msa == ("GGS", "G-S")
    for text, reader in [(COMPLEX, read_msa), (COMPLEX[9:], read_msa), (COMPLEX, read_fasta)]:
        with pytest.raises(ValueError, match="record="):
            read(text, reader)
    with pytest.raises(ValueError, match="cut off"):
        read(COMPLEX[:-2], record=0)


def test_mmseqs_scores_are_half_bits_over_the_background():
    letters = sorted(AMINO_ACIDS)
    row = "\t".join(["0", "W", *("4" if a == "W" else "0" for a in letters)])
    text = "Query profile of sequence 0\n" + "\t".join(["Pos", "Cns", *letters]) + f"\n{row}\n"
    (shares,) = read(text * 2, read_profile, record=1).profile
    assert_allclose(shares[AMINO_ACIDS.index("W")] / shares[0], 4 * 13 / 74, rtol=1e-5)
    with pytest.raises(ValueError, match="line 3: expected position 0"):
        read(text[:-5], read_profile)
