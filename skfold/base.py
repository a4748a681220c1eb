"""What the estimators that take proteins have in common."""

from __future__ import annotations

from sklearn.base import BaseEstimator
from sklearn.utils import Tags


class ProteinEstimator(BaseEstimator):
    """An estimator whose X is a list of sequences or proteins."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = True
        tags.input_tags.string = True
        return tags
