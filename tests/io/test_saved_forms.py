"""Files as people and programs really save them, and damaged ones."""

import gzip
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skfold.io import _msa, read_fasta, read_hits, read_labels, read_msa, read_profile
from tests.helpers import AMINO_ACIDS
from tests.io.samples import BLAST, FASTA, HHM, HHR, HITS, LABELS, MSA, MSAS, pssm

PROFILE = np.array(
    [[{"A": 0.75, "C": 0.25}.get(a, 0) for a in AMINO_ACIDS], [a == "Y" for a in AMINO_ACIDS]]
)
SAMPLES = [
    (read_fasta, FASTA),
    *((read_msa, text) for text in MSAS.values()),
    (read_profile, pssm()),
    (read_profile, HHM),
    (read_hits, BLAST),
    (read_hits, HHR),
    (read_labels, LABELS),
]
IDS = ["plain", *MSAS, "pssm", "hhm", "blast", "hhr", "labels"]


def read(reader, content, name="sample"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return reader(name)


def assert_reads_as_clean(reader, content):
    result = read(reader, content)
    if reader is read_fasta:
        assert [(p.id, p.sequence) for p in result] == [("p1", "MKVLAW"), ("p2", "MKVLAW")]
    elif reader is read_msa:
        assert (result.id, result.msa) == ("q", MSA)
    elif reader is read_profile:
        assert result.sequence == "AY"
        assert_allclose(result.profile, PROFILE, atol=1e-4)
    elif reader is read_hits:
        assert result.tolist() == HITS
    else:
        assert np.array(list(result.values())).T.tolist() == [
            ["p1", "1.10", "g 1"],
            ["p2", "1.1", "g2"],
        ]


@pytest.mark.parametrize(("reader", "text"), SAMPLES, ids=IDS)
def test_ways_to_save_any_text(reader, text):
    for content in [
        text,
        gzip.compress(text.encode()),
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        "\ufeff" + text,
        text.rstrip("\n"),
        "\n \n" + text.replace("\n", "\n\n"),
        text.replace("\n", " \t\n"),
    ]:
        assert_reads_as_clean(reader, content)


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        (read_fasta, FASTA.lower()),
        (read_fasta, FASTA.replace("V", "V\n").replace(">", "> ").replace("W", " W*")),
        (read_fasta, FASTA.replace("first", "protéine").encode("cp1252")),
        (read_fasta, "; comment\n" + FASTA.replace(" first", "\tβ")),
        *((read_msa, MSAS[name].lower()) for name in ("a2m", "fasta", "sto", "aln", "pir")),
        (read_msa, MSAS["fasta"].replace("K", "K\n").replace("W", "W*").replace(">", "> ")),
        (read_msa, "#5\t1\n" + MSAS["a3m"] + "\0"),
        (read_msa, ">ss_dssp\nCCHHC\n>ss_pred PSIPRED\nCCHHC\n>ss_conf\n98899\n" + MSAS["a3m"]),
        (read_profile, pssm(sorted(AMINO_ACIDS))),
        (read_profile, pssm(widths=(3, 4))),
        (read_profile, pssm(widths=(3, 3))),
        (read_profile, pssm(last={})),
        (read_profile, pssm().lower()),
        (read_profile, pssm().replace("Last ", "Last\xa0")),
        (read_profile, HHM + "\0"),
        (read_hits, BLAST.replace("\t", ",")),
        (read_hits, "My search\n\n" + BLAST.replace("\t10\t", "\t10.0\t")),
        (read_labels, LABELS.replace(" ", "\xa0")),
        (read_hits, BLAST.replace("\t", ";")),
        (read_hits, BLAST.replace("\t", "  ")),
        (read_hits, BLAST + "\nSearch has CONVERGED!\n"),
        (read_hits, "My search\nBits\tTarget\tQuery\tE-value\n52.4\tt1\tq\t1e-9\n16\tt2\tq\t.5\n"),
        (read_labels, LABELS.replace(",", ";")),
        (read_labels, LABELS.replace(",", "\t")),
        (read_labels, LABELS.replace(",", " , ")),
        (read_labels, "Folds, as of May,\n,,\n" + LABELS.replace("\n", ",,\n,,\n")),
        (read_labels, "sep=;\n" + LABELS.replace(",", ";")),
        (read_labels, LABELS.partition("\n")[2]),
        (read_labels, 'Superfamily,note,FOLD,Protein ID\n"g 1","a, b\nc",1.10,p1\ng2,,"1.1",p2\n'),
        (read_labels, "# " + LABELS),
        (read_labels, LABELS + "p1,1.10,g 1\n"),
        (read_labels, "Group:,Smith lab\n" + LABELS),
        (read_labels, LABELS.replace("id,label,group", "id,class,superfamily")),
        (read_labels, LABELS.replace("id,label,group", "Protein,Class,Family")),
        (read_labels, LABELS.replace("id,label,group", ",label,group")),
        (read_labels, "Accession,Superfamily,Fold type\np1,g 1,1.10\np2,g2,1.1\n"),
        (read_labels, "Entry,class,SCOP fold,superfamily_id\np1,a,1.10,g 1\np2,a,1.1,g2\n"),
        (read_msa, ">q_consensus\nxKxLW\n" + MSAS["a3m"]),
    ],
)
def test_ways_to_write_a_format(reader, content):
    assert_reads_as_clean(reader, content)


LEVELS = "id,fold,superfamily,family\np1,f,s,m\n"


@pytest.mark.parametrize(
    ("table", "level", "expected"),
    [
        ("p1,decoy\np2,target\np3,decoy\n", "fold", (["decoy", "target", "decoy"], None)),
        ("p1,target\np2,decoy\np3,target\n", "fold", (["target", "decoy", "target"], None)),
        ("Name,Category\np1,a\n", "fold", (["a"], None)),
        ("Gene,Kind\np1,a\np2,b\n", "fold", (["a", "b"], None)),
        ("actin,a,x\nmyosin,b,y\ntitin,b,y\n", "fold", (["a", "b", "b"], ["x", "y", "y"])),
        (LEVELS, "fold", (["f"], ["s"])),
        (LEVELS, "superfamily", (["s"], ["m"])),
        (LEVELS, "family", (["m"], None)),
        (LEVELS.replace("fold", "label"), "superfamily", (["s"], ["m"])),
        ("p1\ta.1.1.2\n", "fold", (["a.1"], ["a.1.1"])),
        ("id,SCOP family\np1,A.1.1.2\n", "superfamily", (["a.1.1"], ["a.1.1.2"])),
        ("p1,a.1.1.2,mine\n", "fold", (["a.1.1.2"], ["mine"])),
    ],
)
def test_label_and_group_of_a_table(table, level, expected):
    found = read(partial(read_labels, level=level), table)
    assert (found.target.tolist(), np.asarray(found.groups).tolist()) == expected


@pytest.mark.parametrize("table", [LABELS, "p1,a,b\n", "id,fold\np1,a\n"])
def test_level_that_a_table_lacks_is_refused(table):
    with pytest.raises(ValueError, match="level 'family' needs a column"):
        read(partial(read_labels, level="family"), table)


def test_insertions_of_the_first_sequence_are_its_residues():
    assert read(read_msa, ">q\nMaKV\n>b\nM-V\n").msa == ("MAKV", "M--V")


def test_repeats_are_protein():
    assert len(read(read_fasta, f">a\n{'A' * 99}\n>b\n{'GAGAGT' * 20}\n>c\nGATC\n")) == 3


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (read_fasta, FASTA + ">p3\n", "line 5.*'p3'.*empty"),
        (read_fasta, MSAS["fasta"], "line 1.*'q'.*position 3 is a gap"),
        (read_fasta, ">gene\n" + "ATGGCNTTA" * 9, "line 1.*'gene'.*DNA"),
        (read_fasta, ">gene\n" + "auggcuuua" * 9, "DNA"),
        (read_fasta, "MKV\n" + FASTA, "line 1.*header"),
        (read_fasta, ">P1;q\nsequence\nMKV*\n", "PIR"),
        (read_fasta, gzip.compress(FASTA.encode())[:-9], "cut off"),
        (read_fasta, FASTA.encode("utf-16"), "UTF-8"),
        pytest.param(
            read_fasta, ">x\n" + "MKVLW\n" * 20_001, "line 1.*limit of 100,000", id="long"
        ),
        (read_msa, MSAS["fasta"][:-3], "row 3, 'b', has 5 columns"),
        (read_msa, MSAS["a3m"][:-3], "row 3, 'b'"),
        (read_msa, MSAS["aln"].partition("b  ILF")[0], "row 3, 'b'"),
        (read_msa, MSAS["sto"][:-3], "line 10.*cut off"),
        (read_msa, MSAS["pir"][:-2], "line 9.*cut off"),
        (read_msa, MSAS["sto"] * 2, "2 records"),
        (read_msa, MSAS["aln"] * 2, "2 records"),
        (read_msa, MSAS["a3m"] + "\0" + MSAS["a3m"], "2 records"),
        (read_msa, HHM, "line 1"),
        (read_msa, ">gene\n" + "ATGGC-TTA" * 9, "DNA"),
        (read_profile, pssm().partition("    2 Y")[0], "line 4.*cut off"),
        (read_profile, pssm()[:500], "line 5.*cut off"),
        (read_profile, pssm() * 2, "2 records"),
        (read_profile, HHM[:-3], "cut off"),
        (read_profile, HHM.replace("LENG  2", "LENG  3"), "2 states"),
        (read_profile, HHM * 2, "2 records"),
        (read_profile, FASTA, "line 1.*no PSSM"),
        (read_hits, BLAST[:-9], "line 2.*cut off"),
        (read_hits, "# 3 hits found\n" + BLAST, "cut off"),
        (read_hits, BLAST.replace("52.4", "nan"), "line 1"),
        (read_hits, HHR[:-30], "cut off"),
        (read_hits, HHR[:320], "line 7.*cut off"),
        (read_hits, FASTA, "line 1"),
        (read_labels, LABELS + ",1,g\n", "line 4.*lacks its id"),
        (read_labels, LABELS + "p3,1\n", "group.*'p3'"),
        (read_labels, LABELS + "p3,1,5,g\n", "line 4.*4 cells"),
        (read_labels, (LABELS + "p3,é,g\n").encode("cp1252"), "line 4.*UTF-8"),
        (read_labels, FASTA, "FASTA"),
        (read_labels, LABELS + "p3,#REF!,g\n", "line 4.*spreadsheet"),
        (read_fasta, FASTA + "#>off\nWW\n", "line 6"),
        (read_msa, ("#A3M#\n" + MSAS["a3m"]) * 2, "2 records"),
        (
            read_hits,
            BLAST.replace("\t1\t10\t", "\t1\t10\t130\t", 2).split("\n")[0],
            "line 1.*columns=",
        ),
        (read_labels, "id,group\np1,g\n", "no column named 'label'"),
        (read_labels, "Name,Length,Category\np1,49,a\n", "'Length'.*no column named 'label'"),
        (read_labels, "Gene;Organism;Kind\np1;man;a\np2;rat;b\n", "no column named 'label'"),
        (read_labels, "id,family,predicted fold\np1,a,b\n", "'predicted fold' or 'family'"),
        (read_labels, "p1,Globin\np2,globin\n", "labels 'Globin' and 'globin'.*case"),
        (read_labels, LABELS + "p3,1.10,G1\n", "groups 'g 1' and 'G1'"),
        (read_labels, BLAST, "line 1"),
        *((reader, " \n", "empty") for reader in (read_fasta, read_msa, read_profile, read_labels)),
    ],
)
def test_error_gives_file_place_and_cause(reader, content, cause):
    with pytest.raises(ValueError, match=f"^sample: .*{cause}"):
        read(reader, content)


def test_msa_over_the_limit_is_refused_before_it_is_all_unpacked(monkeypatch):
    monkeypatch.setattr(_msa, "MAX_MSA_CELLS", 1000)
    with pytest.raises(ValueError, match="limit of 1,000"):
        read(read_msa, gzip.compress(MSAS["a3m"].encode() * 100_000)[:-20])


@pytest.mark.filterwarnings("ignore:.*have no label")
@pytest.mark.parametrize(("reader", "text"), SAMPLES, ids=IDS)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_damage_gives_only_value_errors(reader, text, data):
    pieces = re.split(rb"(\s)", text.encode())
    junk = st.binary(max_size=3) | st.sampled_from(
        [b"", b"\n", b">", b"#", b"//", b"*", b'"', b"\0", b"-", b"9" * 30]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(pieces)))
        pieces[start : start + data.draw(st.sampled_from([0, 1, 4, 999]))] = [data.draw(junk)]
    with suppress(ValueError):
        read(reader, b"".join(pieces))
