"""The one cross-fitter."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from skfold.crossfit._training import Training


class CrossFitter:
    """Answer for each training row by a model that has seen no row of its part.

    Parameters
    ----------
    training : Training
        The data, whose ``parts`` keep each group whole.
    fit : callable
        Returns a model fitted on the rows that a mask marks.
    """

    def __init__(self, training: Training, fit: Callable[[np.ndarray], Any]) -> None:
        self.training, self.fit = training, fit
        self._models: dict[int, Any] = {}
        self._lock = threading.Lock()

    def predict(self, rows: np.ndarray, answer: Callable[[Any, np.ndarray], Any]) -> np.ndarray:
        """Join ``answer(model, places)`` over the parts, where places are those in ``rows``.

        A model is fitted when it is first needed, and kept for the next call.
        """
        parts = self.training.parts[rows]
        blocks = [answer(self._model(p), np.flatnonzero(parts == p)) for p in np.unique(parts)]
        return _unsort(blocks, parts)

    def transform(self, answer: Callable[[Any, Any], Any]) -> np.ndarray:
        """Join ``answer(model, X)`` over all the rows, holding one model at a time."""
        parts, rows = self.training.parts, self.training.rows
        blocks = [answer(self.fit(parts != p), rows(parts == p)) for p in np.unique(parts)]
        return _unsort(blocks, parts)

    def _model(self, part: int) -> Any:
        with self._lock:
            if part not in self._models:
                self._models[part] = self.fit(self.training.parts != part)
        return self._models[part]


def _unsort(blocks: list[np.ndarray], parts: np.ndarray) -> np.ndarray:
    return np.concatenate(blocks)[np.argsort(np.argsort(parts, kind="stable"))]
