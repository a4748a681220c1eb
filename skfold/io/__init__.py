"""Readers of the files that sequence tools and spreadsheets write."""

from skfold.io._fasta import iter_fasta, read_fasta
from skfold.io._hits import read_hits
from skfold.io._label_columns import LEVELS
from skfold.io._labels import SCOP_FAMILY, cut_family, read_labels, refuse_repeats
from skfold.io._msa import anchor_rows, read_msa
from skfold.io._profile import read_profile

__all__ = ["read_fasta", "read_hits", "read_labels", "read_msa", "read_profile"]
