"""Whether a confidence means what it says."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length


def bin_confidence(
    right: ArrayLike, confidence: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the share, mean confidence and accuracy of each of ten bins that is not empty."""
    check_consistent_length(right, confidence, sample_weight)
    chances = np.asarray(confidence, dtype=float)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError("confidence must be from 0 to 1.")
    weights = np.ones(len(chances)) if sample_weight is None else np.asarray(sample_weight)
    bins = np.unique(np.minimum(10 * chances, 9).astype(int), return_inverse=True)[1]
    totals, *sums = (np.bincount(bins, weights * v) for v in (1, chances, np.asarray(right)))
    used = totals > 0
    return (totals[used] / totals.sum(), sums[0][used] / totals[used], sums[1][used] / totals[used])


def expected_calibration_error(
    right: ArrayLike, confidence: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the mean gap between confidence and accuracy, over ten equally wide bins.

    Parameters
    ----------
    right : array-like of bool of shape (n_queries,)
        Whether each call was right.
    confidence : array-like of shape (n_queries,)
        Its confidence.
    sample_weight : array-like of shape (n_queries,), default=None
        The weight of each query.

    Returns
    -------
    float
        The error; 0 is perfect.

    Examples
    --------
    >>> from skfold.metrics import expected_calibration_error
    >>> expected_calibration_error([1, 0, 1, 1], [0.5, 0.5, 0.75, 0.75])
    0.125
    """
    shares, mean, accuracy = bin_confidence(right, confidence, sample_weight)
    return float(shares @ abs(mean - accuracy))
