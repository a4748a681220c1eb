"""Ranking by one similarity."""

from __future__ import annotations

from typing import Any

import numpy as np

from skfold._crossfit import Training
from skfold._validation import check_choice, check_number
from skfold.ranking._base import BaseRanker
from skfold.ranking._pooling import lift
from skfold.ranking._shortlist import Shortlist, standardize
from skfold.similarity import AlignmentKernel


class TemplateRanker(BaseRanker):
    """Give a query the label of its best template, or of the best fold as a whole.

    Parameters
    ----------
    similarity : similarity, ranker or "precomputed", default=None
        Scores the templates; by default ``AlignmentKernel()``.
    pooling : {"max", "logsumexp"}, default="max"
        How a fold's templates make its score. With ``"logsumexp"``, each query's scores
        are standardised, and each template is lifted by as much as its fold's pooled
        score exceeds the fold's best.
    temperature : float, default=0.5
        Of the log-sum-exp, in standard deviations. Near 0 it is the maximum.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    template_labels_ : ndarray of shape (n_templates,)
        The label of each template.
    named_lists_ : Bunch
        The fitted similarity, under the name ``similarity``.

    Examples
    --------
    >>> from skfold.ranking import TemplateRanker
    >>> ranker = TemplateRanker().fit(["MKVLAWW", "GGDEGSC"], ["a.1", "b.1"])
    >>> ranker.predict(["MRILAWW"])
    array(['a.1'], dtype='<U3')
    """

    def __init__(
        self, similarity: Any = None, pooling: str = "max", *, temperature: float = 0.5
    ) -> None:
        self.similarity = similarity
        self.pooling = pooling
        self.temperature = temperature

    def _named_lists(self) -> list[tuple[str, Any]] | str:
        if self._is_precomputed():
            return "precomputed"
        default = self.similarity is None
        return [("similarity", AlignmentKernel() if default else self.similarity)]

    def _check_params(self, training: Training, n_lists: int) -> None:
        check_choice("pooling", self.pooling, ("max", "logsumexp"))
        check_number("temperature", self.temperature, 1e-6)
        if n_lists > 1:
            raise ValueError(f"X holds {n_lists} lists: fuse them with a reranker.")

    def _fuse(self, shortlist: Shortlist) -> np.ndarray:
        if self.pooling == "max":
            return shortlist.scores[0]
        scores = standardize(shortlist.scores[0])
        return scores + lift(scores, self._labels[shortlist.templates], self.temperature)
