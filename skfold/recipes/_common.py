"""What several recipes share."""

from __future__ import annotations

from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC


def make_svm() -> Pipeline:
    """Return the SVM that takes a vector of scores against the templates."""
    svm = LinearSVC(class_weight="balanced", dual=False)
    return make_pipeline(StandardScaler(), Normalizer(), svm)
