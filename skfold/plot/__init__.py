"""Displays in the style of scikit-learn's. They need the ``plot`` extra."""

from skfold.plot._alignment import AlignmentDisplay
from skfold.plot._domains import DomainDisplay
from skfold.plot._evaluation import AccuracyDisplay, CalibrationDisplay
from skfold.plot._graph import FusionGraphDisplay

__all__ = [
    "AccuracyDisplay",
    "AlignmentDisplay",
    "CalibrationDisplay",
    "DomainDisplay",
    "FusionGraphDisplay",
]
