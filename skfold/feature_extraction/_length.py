"""Length as a feature."""

from __future__ import annotations

import numpy as np

from skfold.feature_extraction._base import BaseVectorizer
from skfold.protein import Protein


class LengthVectorizer(BaseVectorizer):
    """Give each protein's length: the baseline that any method has to beat.

    Examples
    --------
    >>> from skfold.feature_extraction import LengthVectorizer
    >>> LengthVectorizer().fit_transform(["MKV", "MKVLA"])
    array([[3.],
           [5.]])
    """

    def _fit(self, proteins: list[Protein]) -> int:
        return 1

    def _transform(self, proteins: list[Protein]) -> np.ndarray:
        return np.array([[len(protein)] for protein in proteins], dtype=float)

    def _names(self) -> list[str]:
        return ["length"]
