"""A user's own labelled proteins."""

from __future__ import annotations

import re

from sklearn.utils import Bunch

from skfold._storage import PathLike
from skfold.datasets._bunch import make_scop_bunch
from skfold.io import read_fasta

_SCOP_FAMILY = re.compile(r"\b[a-l](\.\d+){3}\b")


def load_labelled(fasta: PathLike, *, level: str = "fold") -> Bunch:
    """Load a FASTA file whose headers hold SCOP labels such as ``a.1.1.2``."""
    proteins = read_fasta(fasta)
    families = []
    for protein in proteins:
        found = _SCOP_FAMILY.search(f"{protein.id} {protein.description}")
        if not found:
            raise ValueError(
                f"{fasta}: {protein.id!r} has no SCOP label in its header."
            )
        families.append(found[0])
    return make_scop_bunch(proteins, families, level)
