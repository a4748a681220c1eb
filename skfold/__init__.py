"""Protein fold recognition from sequence, as scikit-learn estimators."""

from skfold._protein import Protein
from skfold._validation import check_proteins

__version__ = "0.1.0"

__all__ = ["Protein", "check_proteins"]
