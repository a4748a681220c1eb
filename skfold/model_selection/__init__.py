"""Splitters and filters that keep relatives of the test proteins out of training."""

from skfold.model_selection._related import drop_related, find_related
from skfold.model_selection._superfamily import SuperfamilyKFold

__all__ = ["SuperfamilyKFold", "drop_related", "find_related"]
