"""Readers of the files that sequence tools and spreadsheets write."""

from skfold.io._fasta import read_fasta
from skfold.io._hits import read_hits
from skfold.io._labels import read_labels
from skfold.io._msa import read_msa
from skfold.io._profile import read_profile

__all__ = ["read_fasta", "read_hits", "read_labels", "read_msa", "read_profile"]
