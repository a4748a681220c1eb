"""Fusing lists by a weighted sum, and learning the weights."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from skfold._crossfit import Training
from skfold._validation import check_choice, check_number
from skfold.graph._dfg import check_weights
from skfold.ranking._base import Examples, MultiListRanker
from skfold.ranking._pooling import NO_POOLING, TEMPERATURES, group_discounts, learn_fusion, lift
from skfold.ranking._ridge import TemplateRidge
from skfold.ranking._shortlist import Shortlist, standardize

# A handful of weights needs no more.
_MAX_QUERIES = 600
_RECIPROCAL_RANK_OFFSET = 60
# Numbers of templates: ridge regression costs their square.
_AUTO_RIDGE, _MAX_RIDGE = 500, 5_000


class WeightedReranker(MultiListRanker):
    """A reranker with a weight for each list: equal, given or learned."""

    weights: Any
    temperature: Any
    ridge: Any
    prior: Any

    def _check_params(self, training: Training, n_lists: int) -> None:
        super()._check_params(training, n_lists)
        check_choice("ridge", self.ridge, (True, False, "auto"))
        if self.ridge is True and len(training.y) > _MAX_RIDGE:
            raise ValueError(
                f"ridge=True scores all pairs of templates, and {len(training.y):,} is "
                f"over the limit of {_MAX_RIDGE:,}."
            )
        if not isinstance(self.prior, Mapping | None):
            raise ValueError(f"prior must be a dict or None; got {self.prior!r}.")
        for weight in (self.prior or {}).values():
            check_number("Each weight of prior", weight, 0)
        self.temperature_ = None if self.temperature == "learned" else self.temperature
        if self.temperature_ is not None:
            check_number("temperature", self.temperature, 1e-6)
        elif self.temperature and not isinstance(self.weights, str):
            raise ValueError("temperature='learned' needs weights='learned'.")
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
        known = training.named_groups is not None
        self._groups = training.groups if known else np.arange(len(training.y))
        ridge = len(training.y) <= _AUTO_RIDGE if self.ridge == "auto" else self.ridge
        if isinstance(self.weights, str):
            pools = self.temperature == "learned" and not ridge
            self._learn_weights(training, examples, pools)
        self._ridge = None
        if ridge:
            scores = self._map(self._score_all, training.X).swapaxes(0, 1)
            self._ridge = TemplateRidge(scores, self.weights_)

    def _score_all(self, X: Any) -> np.ndarray:
        return np.stack([source(None) for source in self._sources(X)], axis=1)

    def _learn_weights(self, training: Training, examples: Examples, pools: bool) -> None:
        if not pools and len(self.weights_) == 1:
            return
        learned = None
        prior = np.array([(self.prior or {}).get(name, 0) for name in self.named_lists_])
        if len(rows := training.queries(_MAX_QUERIES)):
            scores, templates = examples(rows)
            learned = learn_fusion(
                standardize(scores),
                training.labels[templates],
                self._groups[templates],
                training.labels[rows],
                TEMPERATURES if pools else NO_POOLING,
                prior / prior.sum() if prior.any() else None,
            )
        if learned is not None:
            self.weights_ = learned[0]
            self.temperature_ = learned[1] if pools else self.temperature_
        elif prior.any():
            self.weights_ = prior / prior.sum()
        else:
            warnings.warn(
                "The lists get equal weights: none finds a training protein's label in "
                "another group, so there is nothing to learn from.",
                UserWarning,
                stacklevel=2,
            )

    def _standardized(self, shortlist: Shortlist) -> np.ndarray:
        """Return the lists' z-scores, each label lifted by what all its templates say."""
        scores, templates = standardize(shortlist.scores), shortlist.templates
        if self._ridge is not None:
            scores += self._ridge.lift(shortlist.scores, templates, self._labels)
        if self.temperature_ is not None:
            mean = np.einsum("k,kqc->qc", self.weights_, scores)
            discounts = group_discounts(self._groups[templates], ~np.isnan(mean))
            scores += lift(mean, self._labels[templates], self.temperature_, discounts)
        return scores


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
    prior : dict, default=None
        Weights by list name, toward which learned ones are pulled: firmly with a hundred
        training proteins, and less with more. A list that it lacks is pulled toward zero.
    temperature : float, "learned" or None, default=None
        Pool each label's candidates by log-sum-exp at this temperature, in standard
        deviations, so that several fair hits can beat one good one. The n candidates of
        one group count as the square root of n. None leaves each template to itself.
    ridge : bool or "auto", default=False
        Also lift each label by kernel ridge regression, which discounts templates that
        resemble each other or everything. ``fit`` then scores all pairs of templates, of
        which there may be 5,000. ``"auto"`` does so for up to 500. Where it is used, it
        takes the place of a learned temperature.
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
    temperature_ : float or None
        The temperature.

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
        prior: Mapping[str, float] | None = None,
        temperature: float | str | None = None,
        ridge: bool | str = False,
        n_candidates: int | None = 200,
        n_jobs: int | None = None,
    ) -> None:
        self.rankers = rankers
        self.method = method
        self.weights = weights
        self.prior = prior
        self.temperature = temperature
        self.ridge = ridge
        self.n_candidates = n_candidates
        self.n_jobs = n_jobs

    def _check_params(self, training: Training, n_lists: int) -> None:
        check_choice("method", self.method, ("mean", "rrf"))
        super()._check_params(training, n_lists)

    def _fuse(self, shortlist: Shortlist) -> np.ndarray:
        scores = self._standardized(shortlist)
        if self.method == "rrf":
            ranks = rankdata(np.nan_to_num(-scores, nan=np.inf), axis=-1)
            scores = np.where(np.isnan(scores), np.nan, 1 / (_RECIPROCAL_RANK_OFFSET + ranks))
        return (self.weights_[:, None, None] * scores).sum(axis=0)
