"""Putting arrays on a common scale."""

from __future__ import annotations

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to unit length; a row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def unit_on_average(vectors: np.ndarray) -> np.ndarray:
    """Scale rows alike, so that their mean squared length is one; zeros stay."""
    return vectors / max(float(np.linalg.norm(vectors)) / len(vectors) ** 0.5, 1e-6)


def mean_and_scale(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what standardises each column; a constant one is left unscaled."""
    mean, scale = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
    return mean.astype(np.float32), np.where(scale > 0, scale, 1).astype(np.float32)


def min_max(scores: np.ndarray) -> np.ndarray:
    """Scale the last axis to [0, 1]. NaN stays, and a constant list becomes 0."""
    shifted = scores - np.fmin.reduce(scores, axis=-1, keepdims=True)
    span = np.fmax.reduce(shifted, axis=-1, keepdims=True)
    return shifted / np.where(span > 0, span, 1)
