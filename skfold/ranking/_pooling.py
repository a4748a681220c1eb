"""Pooling a label's templates by log-sum-exp."""

from __future__ import annotations

import numpy as np

from skfold.utils import best_by_class


def group_discounts(groups: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return each candidate's log weight: n of one group count as the root of n."""
    cells = np.arange(len(groups))[:, None] * (groups.max() + 1) + groups
    return -0.5 * np.log(np.maximum(np.bincount(cells.ravel(), allowed.ravel())[cells], 1))


def pool(
    scores: np.ndarray, labels: np.ndarray, temperature: float, discounts: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each label's best score and its log-sum-exp, and each candidate's share of it."""
    best = best_by_class(scores, labels, labels.max() + 1)
    cells = np.arange(len(scores))[:, None] * best.shape[1] + labels
    terms = np.nan_to_num(np.exp((scores - best.ravel()[cells]) / temperature + discounts))
    totals = np.maximum(np.bincount(cells.ravel(), terms.ravel(), best.size), 1e-300)
    return (best, best + temperature * np.log(totals).reshape(best.shape), terms / totals[cells])


def lift(
    scores: np.ndarray, labels: np.ndarray, temperature: float, discounts: np.ndarray | float = 0.0
) -> np.ndarray:
    """Return what raises each label's best template to the label's pooled score."""
    best, pooled = (
        np.take_along_axis(a, labels, 1) for a in pool(scores, labels, temperature, discounts)[:2]
    )
    return np.subtract(pooled, best, out=np.zeros(best.shape), where=best > -np.inf)
