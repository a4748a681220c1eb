"""Transformers that score queries against the templates they were fitted on."""

from skfold.similarity._alignment import AlignmentKernel
from skfold.similarity._difference import VectorDifference
from skfold.similarity._embedding_scorers import EmbeddingScorer, FoldProjectionScorer
from skfold.similarity._hit_table import HitTableSimilarity
from skfold.similarity._path import Alignment
from skfold.similarity._psd import PSDCorrection
from skfold.similarity._quantized import QuantizedScorer
from skfold.similarity._refine import MSARefiner
from skfold.similarity._scorers import (
    ColumnScorer,
    ContactScorer,
    MatrixScorer,
    ProfileScorer,
    SequenceProfileScorer,
    SOFMScorer,
)
from skfold.similarity._vector import VectorSimilarity

__all__ = [
    "Alignment",
    "AlignmentKernel",
    "ColumnScorer",
    "ContactScorer",
    "EmbeddingScorer",
    "FoldProjectionScorer",
    "HitTableSimilarity",
    "MSARefiner",
    "MatrixScorer",
    "PSDCorrection",
    "ProfileScorer",
    "QuantizedScorer",
    "SOFMScorer",
    "SequenceProfileScorer",
    "VectorDifference",
    "VectorSimilarity",
]
