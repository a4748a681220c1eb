"""What a contact map says of a protein's structure."""

from __future__ import annotations

import numpy as np

from skfold.protein._checks import require
from skfold.protein._record import Protein

LOCAL_FEATURES = ("helix", "parallel", "antiparallel", "burial")
# Residues closer in sequence than this touch in any structure.
_MIN_SEPARATION = 6


def contact_map(protein: Protein) -> np.ndarray:
    """Return a protein's contact probabilities."""
    return np.asarray(require(protein, "contacts"), dtype=np.float32)


def shrink(contacts: np.ndarray, size: int, reduce: np.ufunc) -> np.ndarray:
    """Reduce each of ``size`` by ``size`` even blocks to one value."""
    starts = np.arange(size) * len(contacts) // size
    return reduce.reduceat(reduce.reduceat(contacts, starts, axis=0), starts, axis=1)


def distant(contacts: np.ndarray) -> np.ndarray:
    """Blank the contacts between near neighbours in the sequence."""
    return np.triu(contacts, _MIN_SEPARATION) + np.tril(contacts, -_MIN_SEPARATION)


def local_structure(protein: Protein) -> np.ndarray:
    """Return ``LOCAL_FEATURES`` for each residue, from 0 to 1."""
    contacts = contact_map(protein)
    helix = np.zeros(len(contacts))
    turns = contacts.diagonal(4)
    helix[2 : 2 + len(turns)] = turns
    far = distant(contacts)
    around = np.pad(far, 1)
    # Paired strands are a run of contacts along a diagonal, or across one.
    parallel = np.cbrt(far * around[2:, 2:] * around[:-2, :-2]).max(axis=1)
    antiparallel = np.cbrt(far * around[2:, :-2] * around[:-2, 2:]).max(axis=1)
    return np.column_stack([helix, parallel, antiparallel, np.tanh(far.sum(axis=1) / 4)])
