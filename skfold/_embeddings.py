"""Reading and projecting the embeddings that proteins carry."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from skfold._protein import Protein
from skfold._validation import name_of, require

# Enough residues for the leading principal axes, and a second's work.
_SAMPLE_SIZE = 20_000


def residues(protein: Protein, width: int | None = None) -> np.ndarray:
    """Return a protein's residue embeddings."""
    return _check_width(require(protein, "embedding"), width, protein)


def pooled(protein: Protein, width: int | None = None) -> np.ndarray:
    """Return a protein's mean embedding."""
    mean = protein.pooled
    if mean is None:
        mean = residues(protein).mean(axis=0, dtype=np.float32)
    return _check_width(np.array(mean), width, protein)


def _check_width(array: np.ndarray, width: int | None, protein: Protein) -> np.ndarray:
    if width not in (None, array.shape[-1]):
        raise ValueError(
            f"{name_of(protein)} has embeddings of width {array.shape[-1]}, not {width}. "
            "Annotate all proteins with the same model and layers."
        )
    return array


def sample_residues(proteins: Sequence[Protein]) -> np.ndarray:
    """Return evenly spaced residue embeddings, whatever the order of the proteins."""
    width = residues(proteins[0]).shape[1]
    chosen = sorted(proteins, key=str)[:: -(-len(proteins) // 2000)]
    step = -(-sum(map(len, chosen)) // _SAMPLE_SIZE)
    rows = [residues(p, width)[len(p) % step % len(p) :: step].copy() for p in chosen]
    return np.concatenate(rows, dtype=np.float32)


def mean_and_scale(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what standardises each column; a constant one is left unscaled."""
    mean, scale = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
    return mean.astype(np.float32), np.where(scale > 0, scale, 1).astype(np.float32)


def principal_axes(standardised: np.ndarray, n_components: int) -> np.ndarray:
    """Return the leading axes, each divided by the fourth root of its variance."""
    variances, axes = eigh((standardised.T @ standardised).astype(float))
    variances = variances[::-1][:n_components] / len(standardised)
    weights = np.where(variances > 1e-4, np.maximum(variances, 1e-4) ** -0.25, 0)
    return (axes[:, ::-1][:, :n_components] * weights).astype(np.float32)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to unit length; a row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
