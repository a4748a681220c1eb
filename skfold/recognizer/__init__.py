"""FASTA in, folds out: the best pipeline, its confidence and its file."""

from skfold.recognizer._estimator import FoldRecognizer

__all__ = ["FoldRecognizer"]
