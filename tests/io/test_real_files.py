"""Files that the field's programs wrote, against independent readings of them."""

import lzma
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from Bio import Align, AlignIO, SearchIO
from numpy.testing import assert_allclose

from skfold.datasets import make_folds
from skfold.io import read_fasta, read_hits, read_labels, read_msa, read_profile
from tests.helpers import AMINO_ACIDS, run_tool, write_fasta
from tests.io.samples import MSA, MSAS, pssm


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("biopython/Clustalw/hedgehog.aln", "clustal"),
        ("biopython/Clustalw/msaprobs.a2m", "fasta"),
        ("biopython/Clustalw/msaprobs.fa", "fasta"),
        ("biopython/Stockholm/cath3.sth", "stockholm"),
        ("biopython/Stockholm/funny.sth", "stockholm"),
        ("biopython/Stockholm/pfam2.seed.txt", "stockholm"),
        ("pyhmmer/LuxC.sto", "stockholm"),
        ("pyhmmer/LuxC.faa", "fasta"),
    ],
)
def test_msas(shared_data, name, format):
    path = shared_data / "formats" / name
    rows = [str(row.seq).upper().replace(".", "-") for row in AlignIO.read(path, format)]
    assert read_msa(path).msa == tuple(
        "".join(b for a, b in zip(rows[0], row, strict=True) if a != "-") for row in rows
    )


def some_files(folder, pattern):
    """Return the files that match; a loop over none would test nothing."""
    paths = list(folder.glob(pattern))
    assert paths
    return paths


def test_profiles(shared_data):
    folder = shared_data / "formats"
    for path in some_files(folder, "*/*.pssm"):
        rows = [line.split() for line in path.read_text().splitlines() if len(line.split()) == 44]
        shares = np.array([row[22:42] for row in rows], dtype=float)
        seen, protein = shares.any(axis=1), read_profile(path)
        assert protein.sequence == "".join(row[1] for row in rows)
        assert_allclose(
            protein.profile[seen] * shares[seen].sum(axis=1, keepdims=True), shares[seen], atol=1e-4
        )
    hhm = read_profile(folder / "hhsuite/query.hhm")
    assert hhm.sequence == read_msa(folder / "hhsuite/query.a3m").sequence
    assert_allclose(hhm.profile[1, [1, 5, 0]], [2**-0.293, 2**-2.443, 0], atol=1e-3)
    library = folder / "pyhmmer/RREFam.hmm"
    with pytest.raises(ValueError, match=r"10 records.*record="):
        read_profile(library)
    first = read_profile(library, record="Stand_Alone_Lasso_RRE")
    assert_allclose(first.profile[0, [0, 4]], np.exp([-2.73128, -5.05112]), rtol=1e-4)
    assert len({read_profile(library, record=i).id for i in range(10)}) == 10


def test_hits(shared_data):
    folder = shared_data / "formats"
    for path in [
        *some_files(folder, "biopython/Blast/*"),
        *some_files(folder, "skbio/blast*"),
        *some_files(folder, "biopython/Fasta/*"),
    ]:
        rows = [line.split("\t") for line in path.read_text().splitlines() if line[0] != "#"]
        assert read_hits(path).tolist() == [
            (*row[:2], float(row[10]), float(row[11])) for row in rows
        ]
    for path in some_files(folder, "biopython/HHsuite/*"):
        found = [] if "empty" in path.name else Align.parse(path, "hhr")
        assert read_hits(path)[["target", "score"]].tolist() == [
            (a.target.id, a.annotations["Score"]) for a in found
        ]


def test_classifications(shared_data):
    scop = read_labels(shared_data / "formats/biopython/SCOP/dir.cla.scop.txt_test")
    assert (len(scop.ids), scop.ids[0], scop.target[0], scop.groups[0]) == (
        14,
        "d3sdha_",
        "a.1",
        "a.1.1",
    )
    Path("cath").write_text(
        "# CATH\n1oaiA00     1    10     8    10     1     1     1     1     1    59 1.000\n"
    )
    assert [v.item() for v in read_labels("cath").values()] == ["1oaiA00", "1.10.8", "1.10.8.10"]


@pytest.fixture
def family():
    proteins = make_folds(2, 3, 3, length=90, divergence=0.15, random_state=0).data
    write_fasta("db.fa", proteins)
    write_fasta("q.fa", proteins[:1])
    return proteins


def test_blast(family):
    run_tool("makeblastdb -dbtype prot -in db.fa")
    for form in (5, 6, 7, 10):
        run_tool(f"blastp -db db.fa -query q.fa -evalue 1e-5 -outfmt {form} -out hits{form}")
    expected = [hit.description or hit.id for hit in SearchIO.read("hits5", "blast-xml")]
    assert len(expected) == len(read_hits("hits6")) == 9
    assert (
        read_hits("hits6").tolist() == read_hits("hits7").tolist() == read_hits("hits10").tolist()
    )
    for columns in ("6 std qlen", "6 slen std evalue", "10 delim=@ sacc bitscore qacc evalue"):
        blastp = ["blastp", "-db", "db.fa", "-query", "q.fa", "-evalue", "1e-5", "-out", "own"]
        subprocess.run([*blastp, "-outfmt", columns], check=True)
        assert read_hits("own", columns=columns).tolist() == read_hits("hits6").tolist()
    Path("profiles").mkdir()
    run_tool(
        "psiblast -db db.fa -query q.fa -num_iterations 3 -outfmt 6 -out psi "
        "-out_ascii_pssm profiles/p0_0_0.pssm"
    )
    assert set(read_hits("psi").target) >= set(read_hits("hits6").target)
    (protein,) = read_fasta("q.fa", profiles="profiles")
    assert (
        np.mean(
            [
                AMINO_ACIDS[i] == a
                for i, a in zip(protein.profile.argmax(axis=1), str(protein), strict=True)
            ]
        )
        > 0.7
    )


def test_mmseqs(family):
    run_tool("mmseqs easy-search q.fa db.fa plain tmp -s 2 -k 5 --threads 1")
    run_tool(
        "mmseqs easy-search q.fa db.fa named tmp -s 2 -k 5 --threads 1 "
        "--format-mode 4 --format-output bits,evalue,target,query"
    )
    assert read_hits("plain").tolist() == read_hits("named").tolist()
    assert read_hits("plain")[0].target == "p0_0_0"


def test_mmseqs_profile_and_alignments(family):
    for command in [
        "createdb q.fa q",
        "createdb db.fa db",
        "search q db found tmp -a -s 2 -k 5 --threads 1",
        "result2profile q db found profile --threads 1",
        "profile2pssm profile p0_0_0.pssm --threads 1",
        "result2msa q db found q.sto --msa-format-mode 4 --threads 1",
        "result2msa q db found q.afa --msa-format-mode 2 --threads 1",
    ]:
        run_tool(f"mmseqs {command}")
    msa = read_msa("q.sto").msa
    assert (msa[0], msa.count(msa[0]), msa) == (str(family[0]), 1, read_msa("q.afa").msa)
    assert len(msa) > 2
    Path("in").mkdir()
    shutil.copy("p0_0_0.pssm", "in")
    (protein,) = read_fasta("q.fa", profiles="in")
    own = protein.profile[range(len(protein)), [AMINO_ACIDS.index(a) for a in str(protein)]]
    assert own.mean() > 0.25


def test_stops_of_a_query_pass_through_the_tools(family):
    query = str(family[0])
    Path("q.fa").write_text(f">q\n{query[:9]}*{query[10:]}*\n")
    run_tool("makeblastdb -dbtype prot -in db.fa")
    run_tool("psiblast -db db.fa -query q.fa -num_iterations 2 -out_ascii_pssm q.pssm")
    run_tool("jackhmmer -N 1 -A q.sto q.fa db.fa")
    (protein,) = read_fasta("q.fa")
    assert protein.sequence == read_profile("q.pssm").sequence == f"{query[:9]}X{query[10:]}"
    assert read_msa("q.sto").sequence == protein.sequence


def test_hmmer(family):
    run_tool("jackhmmer -N 2 -A q.sto q.fa db.fa")
    run_tool("hmmbuild --hand q.hmm q.sto")
    assert read_msa("q.sto").sequence == str(family[0])
    Path("profiles").mkdir()
    for ending in ("sto", "hmm"):
        shutil.copy(f"q.{ending}", f"profiles/p0_0_0.{ending}")
    (protein,) = read_fasta("q.fa", profiles="profiles")
    assert (len(protein.msa), protein.profile.shape) == (10, (len(protein), 20))
    Path("other.fa").write_text(f">p0_0_0\n{str(protein)[::-1]}\n")
    with pytest.raises(ValueError, match=r"p0_0_0\.hmm.*below chance"):
        read_fasta("other.fa", profiles="profiles")


def test_hh_suite():
    Path("q.a3m").write_text(MSAS["a3m"])
    run_tool("hhmake -i q.a3m -o q.hhm -id 100 -diff 0 -nocontxt")
    run_tool("hhalign -i q.hhm -t q.hhm -o q.hhr -nocontxt")
    protein = read_profile("q.hhm")
    assert protein.sequence == MSA[0]
    assert [AMINO_ACIDS[i] for i in protein.profile.argmax(axis=1)[[1, 3, 4]]] == list("KLW")
    assert read_hits("q.hhr")[["query", "target"]].tolist() == [("q", "q")]
    run_tool("hhconsensus -i q.a3m -o consensus.a3m -nocontxt")
    assert read_msa("consensus.a3m") == read_msa("q.a3m")


def test_folder_is_matched_by_id():
    Path("in").mkdir()
    Path("in/sp_1.2.A3M").write_text(MSAS["a3m"])
    Path("in/b.fasta.pssm").write_text(pssm())
    Path("f").write_text(">sp|1.2\nMKVLW\n>b\nAY\n")
    first, second = read_fasta("f", profiles="in")
    assert (first.id, first.msa, second.profile[0, 0]) == ("sp|1.2", MSA, 0.75)
    for fasta, cause in [
        (">b\nAYY", "pssm.*2 positions, not 3"),
        (">b\nAW", "position 2 is Y"),
        (">c\nA", "'c'"),
    ]:
        Path("f").write_text(fasta)
        with pytest.raises(ValueError, match=cause):
            read_fasta("f", profiles="in")


def test_folder_may_lack_some_proteins():
    Path("in").mkdir()
    Path("in/P69905.pssm.xz").write_bytes(lzma.compress(pssm().encode()))
    Path("in/e\u0301.pssm").write_text(pssm())
    Path("in/empty.pssm").touch()
    names = ["sp|P69905|HBA_HUMAN", "\xe9", "empty", "absent"]
    Path("f").write_text("".join(f">{name}\nAY\n" for name in names), encoding="utf-8")
    with pytest.warns(UserWarning, match="2 of 4 proteins.*'empty', 'absent'"):
        proteins = read_fasta("f", profiles="in")
    assert [p.profile is None for p in proteins] == [False, False, True, True]
