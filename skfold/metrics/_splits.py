"""Fitting on one side of a split, for proteins and for precomputed scores."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from skfold.crossfit import Training, fit_with_groups, refuse_seen_proteins


class Split:
    """A copy of an estimator, ``fitted`` on the training side of a split that does not leak."""

    def __init__(
        self,
        estimator: Any,
        data: Training,
        y: np.ndarray,
        sides: tuple[np.ndarray, np.ndarray],
        precomputed: bool = False,
    ) -> None:
        self.data, (self.train, test), self.fitted = data, sides, clone(estimator)
        self.precomputed = precomputed or get_tags(estimator).input_tags.pairwise
        refuse_seen_proteins(self.fitted, data.rows(test))
        groups = np.asarray(data.named_groups)[self.train]
        fit_with_groups(self.fitted, self.select(self.train), y[self.train], groups)

    def select(self, rows: np.ndarray) -> Any:
        """Return some rows of X and, of precomputed scores, only the templates' columns."""
        X, n = self.data.X, len(self.data.y)
        if not self.precomputed:
            return self.data.rows(rows)
        if not isinstance(X, np.ndarray) or X.shape[1] % n:
            raise ValueError("Precomputed X must be square blocks of scores, side by side.")
        blocks = X[rows].reshape(len(rows), -1, n)[:, :, self.train]
        # A search cuts only square scores, so it gets several lists along a third axis.
        is_stacked = blocks.shape[1] > 1 and hasattr(self.fitted, "cv")
        return blocks.swapaxes(1, 2) if is_stacked else blocks.reshape(len(rows), -1)
