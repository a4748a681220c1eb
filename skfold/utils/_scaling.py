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


def standardize(scores: np.ndarray) -> np.ndarray:
    """Give each list mean 0 and variance 1. NaN stays, and a constant list becomes 0."""
    # From [0, 1], where a constant list is exactly 0 and no square overflows.
    scores = min_max(scores)
    count = np.maximum((~np.isnan(scores)).sum(axis=-1, keepdims=True), 1)
    centred = scores - np.nansum(scores, axis=-1, keepdims=True) / count
    spread = np.sqrt(np.nansum(centred**2, axis=-1, keepdims=True) / count)
    return centred / np.where(spread > 0, spread, 1)


def top_spread(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the standard deviation of each row's best scores; infinity if they are all alike.

    Only the best set the scale, since a ranker with a shortlist has not scored the rest.
    """
    spread = np.sort(scores, axis=1)[:, -count:].std(axis=1, keepdims=True)
    return np.where(spread > 1e-12 * abs(scores).max(axis=1, keepdims=True), spread, np.inf)


def best_by_class(scores: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Return each class's best score in each row; minus infinity where it has none."""
    best = np.full((len(scores), n_classes), -np.inf)
    cells = np.arange(len(scores))[:, None] * n_classes + labels
    np.maximum.at(best.ravel(), cells.ravel(), np.fmax(scores, -np.inf).ravel())
    return best
