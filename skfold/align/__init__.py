"""Compiled alignment kernels on plain arrays."""

from skfold.align._mem import MatchScores, mem_scores
from skfold.align._packed import Packed
from skfold.align._smith_waterman import dot_scores, table_scores
from skfold.align._traceback import local_alignment

__all__ = [
    "MatchScores",
    "Packed",
    "dot_scores",
    "local_alignment",
    "mem_scores",
    "table_scores",
]
