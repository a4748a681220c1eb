"""The record of one alignment."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Alignment:
    """The best local alignment of two proteins. ``print`` shows its two rows.

    Attributes
    ----------
    query, template : str
        The two sequences.
    score : float
        The raw Smith-Waterman score.
    pairs : ndarray of shape (n_pairs, 2)
        The positions, from 0, that are aligned in the query and in the template.
    cells : ndarray of shape (len(query), len(template))
        The score of pairing each two positions.

    Examples
    --------
    >>> from skfold.similarity import AlignmentKernel
    >>> alignment = AlignmentKernel().fit(["M"]).align("PPWWHCCWY", "WWHACCWYDD")
    >>> print(alignment)
    WWH-CCWY
    WWHACCWY
    >>> alignment.score, alignment.pairs[0].tolist()
    (55.0, [2, 0])
    """

    query: str
    template: str
    score: float
    pairs: np.ndarray = field(repr=False)
    cells: np.ndarray = field(repr=False)

    def __str__(self) -> str:
        top, bottom = [], []
        before = np.vstack([self.pairs[:1] - 1, self.pairs[:-1]])
        for (last_i, last_j), (i, j) in zip(before, self.pairs, strict=True):
            top += [self.query[last_i + 1 : i], "-" * (j - last_j - 1), self.query[i]]
            bottom += ["-" * (i - last_i - 1), self.template[last_j + 1 : j + 1]]
        return "".join(top) + "\n" + "".join(bottom)
