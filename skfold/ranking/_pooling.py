"""Pooling a label's templates, and learning how to weigh and pool lists."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from skfold.ranking._shortlist import best_by_class

# Temperatures to try, in units of log-odds, and one that is as good as the maximum.
TEMPERATURES, NO_POOLING = (0.4, 1, 2, 4), (0.1,)
# Penalties on the weights, and on their distance from a prior.
_DECAY, _PULL = 0.5, 20
# Added to the true label's probability, so that hopeless queries do not set the weights.
_FLOOR = 0.3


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


def learn_fusion(
    scores: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    truth: np.ndarray,
    temperatures: Sequence[float],
    prior: np.ndarray | None = None,
) -> tuple[np.ndarray, float] | None:
    """Find the weights and temperature that most often give the true label.

    ``scores`` is ``(n_lists, n_queries, n_candidates)``, standardised. The model is a
    softmax over the labels' pooled sums. No weight is negative, so that of a useless list
    goes to zero. Their proportions are pulled toward ``prior``, which sums to one, as
    they do. None means that there was nothing to learn.
    """
    useful = ((labels == truth[:, None]) & ~np.isnan(scores[0])).any(axis=1)
    if not useful.any():
        return None
    scores, labels, truth = scores[:, useful], labels[useful], truth[useful]
    discounts = group_discounts(groups[useful], ~np.isnan(scores[0]))
    features, queries = np.nan_to_num(scores), np.arange(len(truth))
    penalty = _DECAY * np.eye(len(scores))
    if prior is not None:
        distance = np.eye(len(prior)) - prior[:, None]
        penalty += _PULL * distance.T @ distance

    def loss(weights: np.ndarray, temperature: float) -> tuple[float, np.ndarray]:
        _, pooled, shares = pool(
            np.einsum("k,kqc->qc", weights, scores), labels, temperature, discounts
        )
        totals = logsumexp(pooled, axis=1, keepdims=True)
        errors = np.exp(np.take_along_axis(pooled, labels, 1) - totals) - (labels == truth[:, None])
        chances = np.exp(pooled[queries, truth] - totals[:, 0])
        errors *= (chances / (chances + _FLOOR))[:, None]
        value = weights @ penalty @ weights - np.log(chances + _FLOOR).sum()
        return value, np.tensordot(features, errors * shares, 2) + 2 * penalty @ weights

    start, bounds = np.full(len(scores), 1 / len(scores)), [(0, None)] * len(scores)
    fits = {t: minimize(loss, start, (t,), jac=True, bounds=bounds, tol=1e-8) for t in temperatures}
    temperature = min(fits, key=lambda t: fits[t].fun)
    total = fits[temperature].x.sum()
    return (fits[temperature].x / total, temperature / total) if total else None
