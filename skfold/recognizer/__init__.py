"""The parts of a ``FoldRecognizer``: they find domains, name them and give a confidence."""

from skfold.recognizer._calibration import Calibrator
from skfold.recognizer._classifier import DomainClassifier
from skfold.recognizer._estimator import READY_MODELS, FoldRecognizer
from skfold.recognizer._hits import HitFinder
from skfold.recognizer._segments import Segmenter

__all__ = ["Calibrator", "DomainClassifier", "HitFinder", "Segmenter"]
