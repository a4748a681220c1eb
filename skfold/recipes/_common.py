"""What several recipes share."""

from __future__ import annotations

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted


def freeze_if_fitted(part: Any) -> Any:
    """Keep a trained part as it is: cloning would throw its weights away."""
    if isinstance(part, FrozenEstimator | str):
        return part
    try:
        check_is_fitted(part)
    except NotFittedError:
        return part
    return FrozenEstimator(part)


def make_svm() -> Pipeline:
    """Return the SVM that takes a vector of scores against the templates."""
    svm = LinearSVC(class_weight="balanced", dual=False)
    return make_pipeline(StandardScaler(), Normalizer(), svm)
