"""What the estimators that take proteins have in common."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags


class ProteinEstimator(BaseEstimator):
    """An estimator whose X is a list of sequences or proteins."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = True
        tags.input_tags.string = True
        return tags


class ProteinTransformerMixin(TransformerMixin):
    """A transformer from proteins to richer proteins.

    Under ``set_output`` its list becomes a DataFrame of one column, with the index of X.
    """

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the one column.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            The name ``"protein"``.
        """
        return np.array(["protein"], dtype=object)
