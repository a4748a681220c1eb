"""FASTA in, folds out: the best pipeline, its confidence and its file."""

from skfold._recognizer._estimator import FoldRecognizer

__all__ = ["FoldRecognizer"]
