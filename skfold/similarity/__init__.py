"""Transformers that score queries against the templates they were fitted on."""

from skfold.similarity._alignment import Alignment, AlignmentKernel
from skfold.similarity._hit_table import HitTableSimilarity
from skfold.similarity._psd import PSDCorrection
from skfold.similarity._scorers import (
    ColumnScorer,
    EmbeddingScorer,
    MatrixScorer,
    ProfileScorer,
    SOFMScorer,
)
from skfold.similarity._vector import VectorSimilarity

__all__ = [
    "Alignment",
    "AlignmentKernel",
    "ColumnScorer",
    "EmbeddingScorer",
    "HitTableSimilarity",
    "MatrixScorer",
    "PSDCorrection",
    "ProfileScorer",
    "SOFMScorer",
    "VectorSimilarity",
]
