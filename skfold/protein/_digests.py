"""Numbers that stand for sequences, so that a model can say what it was fitted on."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

import numpy as np

from skfold.protein._checks import Proteins, check_proteins


def digest(contents: Iterable[bytes]) -> np.ndarray:
    """Return 64 bits of each item's SHA-256. Saved files hold them, so this cannot change."""
    return np.frombuffer(b"".join(hashlib.sha256(item).digest()[:8] for item in contents), "<u8")


def sequence_digests(X: Proteins) -> np.ndarray:
    """Return the digest of each protein's sequence."""
    return digest(protein.sequence.encode() for protein in check_proteins(X))


def training_digests(X: Proteins) -> np.ndarray:
    """Return the sorted digests that a supervised part keeps as ``training_digests_``."""
    return np.unique(sequence_digests(X))
