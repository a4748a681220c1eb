"""Protein fold recognition from sequence, as scikit-learn estimators."""

from typing import TYPE_CHECKING, Any

from skfold._protein import Protein
from skfold._validation import check_proteins

if TYPE_CHECKING:
    from skfold._recognizer import FoldRecognizer

__version__ = "0.1.0"

__all__ = ["FoldRecognizer", "Protein", "check_proteins"]


def __getattr__(name: str) -> Any:
    # The recogniser needs all the rest of the package, which takes seconds to import.
    if name == "FoldRecognizer":
        from skfold._recognizer import FoldRecognizer

        return FoldRecognizer
    raise AttributeError(f"module 'skfold' has no attribute {name!r}")
