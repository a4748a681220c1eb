"""Plain FASTA."""

from __future__ import annotations

from collections.abc import Iterator

from skfold.io._folder import attach_files
from skfold.io._records import read_records, refuse_dna, split_header
from skfold.io._text import read_lines
from skfold.protein import MAX_LENGTH, Protein
from skfold.utils import PathLike, within


def iter_fasta(path: PathLike) -> Iterator[Protein]:
    """Yield the proteins of a FASTA file, one at a time."""
    with within(path):
        for number, header, letters in read_records(read_lines(path), MAX_LENGTH):
            with within(f"record at line {number}"):
                name, description = split_header(header)
                if header[:3].upper() in ("P1;", "F1;") and letters.endswith("*"):
                    raise ValueError("this is PIR, not FASTA: read_msa reads it")
                protein = Protein(letters, name, description=description)
                with within(f"Protein {name!r}"):
                    refuse_dna(letters)
            yield protein


def read_fasta(path: PathLike, *, profiles: PathLike | None = None) -> list[Protein]:
    """Read the proteins of a FASTA file, and optionally their MSAs or profiles.

    Parameters
    ----------
    path : path-like
        The file, plain or gzipped, or ``"-"`` for standard input. A sequence has at
        most 100,000 residues.
    profiles : path-like, default=None
        A folder with an MSA, a profile or one of each for every protein, named after
        its id: ``d1a04a1.a3m``, ``d1a04a1.pssm.gz``.

    Returns
    -------
    list of Protein
        The proteins. The first word of a header is the id, and the rest the description.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skfold.io import read_fasta
    >>> _ = Path("two.fasta").write_text(">p1 first\\nMKV\\nLA\\n>p2\\nggsw*\\n")
    >>> read_fasta("two.fasta")
    [Protein('MKVLA', id='p1'), Protein('GGSW', id='p2')]
    """
    proteins = list(iter_fasta(path))
    return proteins if profiles is None else attach_files(proteins, profiles)
