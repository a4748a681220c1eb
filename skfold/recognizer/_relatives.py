"""Finding close relatives by sequence alignment, with templates in a reduced alphabet.

A small domain, cut out of its chain, can be embedded quite unlike the same residues in
place. So even an identical template may be missed by its embedding.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from skfold.align import local_alignment
from skfold.protein import BACKGROUND, LETTERS, Protein, encode, substitution_matrix
from skfold.similarity import AlignmentKernel, ColumnScorer
from skfold.utils import Storable

# Minus the log10 of the E-value from which two sequences count as relatives.
MIN_SIGNIFICANCE = 2.0
# The kinship, at an E-value of about 0.001, from which they are hardly ever unrelated.
CLEAR_KINSHIP = 0.7

# BLAST's gap costs for BLOSUM62, and its statistics for them.
_GAPS, _LAMBDA, _K = (12.0, 1.0), 0.267, 0.041
_CLASSES = ("IV", "LM", "FY", "KR", "DE", "ST")
_DOMAIN_LENGTH = 200
# About the most that two unrelated domains of ordinary composition score.
_CHANCE_SCORE = 33


class ResidueClassScorer(Storable, ColumnScorer):
    """Score by BLOSUM62, but keep only the class of each template residue."""

    gaps, method = _GAPS, "sw"

    @property
    def table_(self) -> np.ndarray:
        """The score of each query letter with each class, under the class's first letter."""
        return _reduce()[1]

    def columns(self, protein: Protein) -> np.ndarray:
        """Return the code of each residue."""
        return encode(protein.sequence)

    def pack(self, columns: np.ndarray) -> np.ndarray:
        """Return the code of each residue's class."""
        return _reduce()[0][columns]


def significance(kernel: AlignmentKernel, scores: np.ndarray | float) -> np.ndarray:
    """Return minus the log10 of the E-value, for a query of one domain's length."""
    space = _DOMAIN_LENGTH * max(int(kernel.bounds_[-1]), 100_000)
    return (_LAMBDA * np.asarray(scores) - np.log(_K * space)) / np.log(10)


def kinship(kernel: AlignmentKernel, cells: np.ndarray) -> float:
    """Return 0 unless two sequences are alike beyond chance; about 3 at an E-value of 1e-20."""
    score = local_alignment(cells, *_GAPS)[0]
    if significance(kernel, score) > MIN_SIGNIFICANCE:
        # Coiled coils and disorder resemble each other backward too.
        score -= max(local_alignment(cells[::-1].copy(), *_GAPS)[0] - _CHANCE_SCORE, 0)
    return float(np.log1p(max(significance(kernel, score) - MIN_SIGNIFICANCE, 0)))


@cache
def _reduce() -> tuple[np.ndarray, np.ndarray]:
    classes, table = np.arange(len(LETTERS), dtype=np.uint8), substitution_matrix("blosum62").copy()
    for members in map(encode, _CLASSES):
        odds = np.average(2 ** (table[:, members] / 2), 1, BACKGROUND[members])
        classes[members], table[:, members[0]] = members[0], np.rint(2 * np.log2(odds))
    return classes, table.astype(np.float32)
