"""Readers of the files that sequence tools write."""

from skfold.io._fasta import read_fasta

__all__ = ["read_fasta"]
