"""Plain FASTA."""

from __future__ import annotations

from Bio.SeqIO.FastaIO import SimpleFastaParser

from skfold._protein import Protein
from skfold._storage import PathLike


def read_fasta(path: PathLike) -> list[Protein]:
    """Read the proteins of a FASTA file."""
    proteins = []
    with open(path, encoding="utf-8-sig") as file:
        for header, sequence in SimpleFastaParser(file):
            name, _, description = header.partition(" ")
            proteins.append(Protein(sequence, name, description=description or None))
    return proteins
