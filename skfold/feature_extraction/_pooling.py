"""One vector from a protein's residue embeddings."""

from __future__ import annotations

import numpy as np

from skfold._embeddings import mean_and_scale, pooled
from skfold._protein import Protein
from skfold._validation import check_choice
from skfold.feature_extraction._base import BaseVectorizer


class EmbeddingPooler(BaseVectorizer):
    """Average each protein's residue embeddings.

    Parameters
    ----------
    standardize : bool, default=True
        Give each feature mean 0 and variance 1 over the training proteins. Without
        this, a few large features of a language model rule the cosine.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        What is subtracted from each feature, and what it is then divided by.

    Examples
    --------
    >>> from skfold import Protein
    >>> from skfold.feature_extraction import EmbeddingPooler
    >>> protein = Protein("MK", embedding=[[1, 2], [3, 6]])
    >>> EmbeddingPooler(standardize=False).fit_transform([protein])
    array([[2., 4.]], dtype=float32)
    """

    def __init__(self, standardize: bool = True) -> None:
        self.standardize = standardize

    def _fit(self, proteins: list[Protein]) -> int:
        check_choice("standardize", self.standardize, (True, False))
        width = len(pooled(proteins[0]))
        sample = np.zeros((1, width))
        if self.standardize:
            sample = np.array([pooled(protein, width) for protein in proteins])
        self.mean_, self.scale_ = mean_and_scale(sample)
        return width

    def _transform(self, proteins: list[Protein]) -> np.ndarray:
        vectors = np.array([pooled(p, self.n_features_out_) for p in proteins])
        return (vectors - self.mean_) / self.scale_

    def _names(self) -> list[str]:
        return [f"embedding{i}" for i in range(self.n_features_out_)]
