"""Small files of each format, written for these tests."""

# ruff: noqa: E501

from tests.helpers import AMINO_ACIDS

FASTA = ">p1 first one\nMKVLAW\n>p2\nMKVLAW\n"
MSA = ("MKVLW", "MR-LW", "-KILF")
MSAS = {
    "a3m": ">q\nMKVLW\n>a\nMRgg-LW\n>b\n-KaILF\n",
    "a2m": ">q\nMK..VLW\n>a\nMRgg-LW\n>b\n-Ka.ILF\n",
    "fasta": ">q\nMK--VLW\n>a\nMRGG-LW\n>b\n-KA-ILF\n",
    "sto": "# STOCKHOLM 1.0\n#=GF ID x\nq MK..\na MRGG\nb -KA.\n\nq VLW\na -LW\nb ILF\n#=GC RF xxx\n//\n",
    "aln": "CLUSTAL W (1.83)\n\nq  MK-- 2\na  MRGG 4\nb  -KA- 2\n    :\n\nq  VLW 5\na  -LW 6\nb  ILF 5\n    *:\n",
    "pir": ">P1;q\nstructureX:q:1\nMK--VLW*\n>P1;a\nsequence\nMRGG/LW*\n>P1;b\n\n-KA-ILF*\n",
}
LABELS = "id,label,group\np1,1.10,g 1\np2,1.1,g2\n"
BLAST = (
    "q\tt1\t90.0\t10\t1\t0\t1\t10\t1\t10\t1e-09\t52.4\nq\tt2\t50\t8\t4\t0\t1\t8\t3\t10\t0.5\t 16\n"
)
HITS = [("q", "t1", 1e-9, 52.4), ("q", "t2", 0.5, 16.0)]
HHR = (
    "Query         q a query\nMatch_columns 5\nCommand       hhsearch -i q -B 1 -b 1\n\n"
    " No Hit                             Prob E-value P-value  Score    SS Cols Query HMM  Template HMM\n"
    "  1 t1 first                        99.0   1E-09 1.0E-12   52.4   0.0    5    1-5       1-5   (5)\n"
    "  2 t2                              20.0     0.5   0.001   16.0   0.0    4    2-5    1001-1004(1200)\n\n"
    "No 1\n>t1 first\nProbab=99.00  E-value=1e-09  Score=52.40  Aligned_cols=5\n\n"
    "Q q                 1 MKVLW    5 (5)\nT t1                1 MKVLW    5 (5)\n"
)
HHM = (
    "HHsearch 1.6\ng2ME  m\nLENG  2 match states\n#\nHMM    "
    + "\t".join(sorted(AMINO_ACIDS))
    + "\n"
    "       M->M\tM->I\n       0\t*\n"
    "A 1    415\t2000" + "\t*" * 18 + "\t1\n       0\t*\n\n"
    "Y 2    " + "*\t" * 19 + "0\t2\n       0\t*\n\n//\n"
)


def pssm(order=AMINO_ACIDS, widths=(4, 4), last=None):
    """Return a PSSM of "AY": 75% A and 25% C, and then all Y."""
    lines = ["", "Last position-specific scoring matrix computed"]
    lines.append(" " * 9 + "".join(f"{a:>{width}}" for width in widths for a in order))
    for number, shares in enumerate([{"A": 75, "C": 25}, {"Y": 100} if last is None else last], 1):
        letter = "AY"[number - 1]
        scores = "".join(f"{11 if a == letter else -12:{widths[0]}}" for a in order)
        percents = "".join(f"{shares.get(a, 0):{widths[1]}}" for a in order)
        lines.append(f"{number:5} {letter}  {scores}{percents}  1.10 0.44")
    return "\n".join(
        [*lines, "", "                      K         Lambda", "Standard Ungapped 0.13 0.32", ""]
    )
