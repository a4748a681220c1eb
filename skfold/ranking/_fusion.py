"""Fusing lists by a weighted sum, and learning the weights."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import rankdata

from skfold._crossfit import Training
from skfold._validation import check_choice
from skfold.graph._dfg import check_weights
from skfold.ranking._base import Examples, MultiListRanker
from skfold.ranking._shortlist import Shortlist, standardize

# A handful of weights needs no more.
_MAX_QUERIES = 600
_RIDGE = 1.0
_RECIPROCAL_RANK_OFFSET = 60


def learn_weights(scores: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """Find the weights under which a softmax of the sum most often draws a right template.

    ``scores`` is ``(n_lists, n_queries, n_candidates)``, and each query has a relevant
    candidate. No weight is negative, so that of a useless list goes to zero.
    """
    allowed, features = ~np.isnan(scores[0]), np.nan_to_num(scores)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        fused = np.tensordot(weights, features, 1)
        for sign, mask in ((1, allowed), (-1, relevant)):
            logits = np.where(mask, fused, -np.inf)
            total = logsumexp(logits, axis=1, keepdims=True)
            value += sign * total.sum()
            gradient += sign * np.tensordot(features, np.exp(logits - total), 2)
        return value, gradient

    start = np.full(len(scores), 1 / len(scores))
    bounds = [(0, None)] * len(scores)
    return minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x


class WeightedReranker(MultiListRanker):
    """A reranker with a weight for each list: equal, given or learned."""

    weights: Any

    def _check_params(self, training: Training, n_lists: int) -> None:
        super()._check_params(training, n_lists)
        if isinstance(self.weights, str):
            check_choice("weights", self.weights, ("learned",))
            self.weights_ = check_weights(None, n_lists)
            return
        weights = self.weights
        if weights is not None and np.shape(weights) == (len(self._pairs()),):
            pairs = zip(weights, self._pairs(), strict=True)
            weights = [weight for weight, (_, item) in pairs if item != "drop"]
        self.weights_ = check_weights(weights, n_lists)

    def _learn(self, training: Training, examples: Examples) -> None:
        if not isinstance(self.weights, str) or len(self.weights_) == 1:
            return
        rows = training.queries(_MAX_QUERIES)
        if len(rows):
            scores, templates = examples(rows)
            relevant = training.labels[templates] == training.labels[rows, None]
            relevant &= ~np.isnan(scores[0])
            if (useful := relevant.any(axis=1)).any():
                weights = learn_weights(
                    standardize(scores[:, useful]), relevant[useful]
                )
                if weights.any():
                    self.weights_ = weights / weights.sum()
                return
        warnings.warn(
            "The lists get equal weights: no training protein has a candidate of its "
            "label in another group to learn from.",
            UserWarning,
            stacklevel=2,
        )


class FusionReranker(WeightedReranker):
    """Fuse rankers by their mean standardised score, or by reciprocal rank.

    This is the baseline that a cleverer fusion has to beat.

    Parameters
    ----------
    rankers : list of (str, estimator) or "precomputed"
        Named rankers, similarities, or Pipelines that end in one. The first should be
        cheap: it picks the candidates.
    method : {"mean", "rrf"}, default="mean"
        Average each list's z-scores, or its ``1 / (60 + rank)``.
    weights : array-like of shape (n_lists,) or "learned", default=None
        The weight of each list; by default all alike.
    n_candidates : int or None, default=200
        How many templates the other lists score. The rest follow in the first's order.
    n_jobs : int, default=None
        The number of threads, over queries. None is one, and -1 is all.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    named_lists_ : Bunch
        The fitted rankers, by name.
    weights_ : ndarray of shape (n_lists,)
        The weights, summing to one.

    Examples
    --------
    >>> from skfold.datasets import make_folds
    >>> from skfold.ranking import FusionReranker
    >>> from skfold.similarity import AlignmentKernel, VectorSimilarity
    >>> data = make_folds(random_state=0)
    >>> fusion = FusionReranker([("top", VectorSimilarity()), ("sw", AlignmentKernel())])
    >>> fusion.fit(data.data[::2], data.target[::2]).score(data.data, data.target)
    1.0
    """

    def __init__(
        self,
        rankers: list[tuple[str, Any]] | str,
        method: str = "mean",
        *,
        weights: ArrayLike | str | None = None,
        n_candidates: int | None = 200,
        n_jobs: int | None = None,
    ) -> None:
        self.rankers = rankers
        self.method = method
        self.weights = weights
        self.n_candidates = n_candidates
        self.n_jobs = n_jobs

    def _check_params(self, training: Training, n_lists: int) -> None:
        check_choice("method", self.method, ("mean", "rrf"))
        super()._check_params(training, n_lists)

    def _scale(self, scores: np.ndarray) -> np.ndarray:
        if self.method == "mean":
            return standardize(scores)
        ranks = rankdata(np.nan_to_num(-scores, nan=np.inf), axis=-1)
        return np.where(np.isnan(scores), np.nan, 1 / (_RECIPROCAL_RANK_OFFSET + ranks))

    def _fuse(self, shortlist: Shortlist) -> np.ndarray:
        return (self.weights_[:, None, None] * self._scale(shortlist.scores)).sum(
            axis=0
        )
