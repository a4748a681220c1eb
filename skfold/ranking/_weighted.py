"""The frame of the rerankers that give each list a weight."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from skfold.crossfit import Training, learns_from_labels
from skfold.graph import check_weights
from skfold.ranking._base import Examples, MultiListRanker
from skfold.ranking._pooling import group_discounts, lift
from skfold.ranking._ridge import TemplateRidge
from skfold.ranking._shortlist import Shortlist
from skfold.ranking._weights import learn_fusion
from skfold.utils import check_choice, check_number, n_rows, standardize

# A handful of weights needs no more.
_MAX_QUERIES = 600
# Numbers of templates: ridge regression costs their square.
_AUTO_RIDGE, _MAX_RIDGE = 500, 5_000


class WeightedReranker(MultiListRanker):
    """A reranker with a weight for each list: equal, given or learned."""

    weights: Any
    prior: Any
    temperature: Any
    ridge: Any

    def _check_params(self, training: Training, n_lists: int) -> None:
        super()._check_params(training, n_lists)
        check_choice("ridge", self.ridge, (True, False, "auto"))
        self.ridge_ = len(training.y) <= _AUTO_RIDGE if self.ridge == "auto" else self.ridge
        if self.ridge_ and len(training.y) > _MAX_RIDGE:
            raise ValueError(
                f"ridge=True scores all pairs of templates, and {len(training.y):,} is "
                f"over the limit of {_MAX_RIDGE:,}."
            )
        self.temperature_ = None if self.temperature == "learned" else self.temperature
        if self.temperature_ is not None:
            check_number("temperature", self.temperature, 1e-6)
        self._check_prior(n_lists)
        weights = self.weights
        if isinstance(weights, str):
            check_choice("weights", weights, ("learned",))
            weights = None
        elif np.shape(weights) == (len(self._pairs()),):
            pairs = zip(weights, self._pairs(), strict=True)
            weights = [weight for weight, (_, item) in pairs if item != "drop"]
        self.weights_ = check_weights(weights, n_lists)

    def _check_prior(self, n_lists: int) -> None:
        if not isinstance(self.prior, Mapping | None):
            raise ValueError(f"prior must be a dict or None; got {self.prior!r}.")
        names = [name for name, _ in self._pairs()] or [f"list{i}" for i in range(n_lists)]
        for name, weight in (self.prior or {}).items():
            check_choice("Each name in prior", name, names)
            check_number("Each weight in prior", weight, 0)

    def _learn(self, training: Training, examples: Examples) -> None:
        known = training.named_groups is not None
        self._groups = training.groups if known else np.arange(len(training.y))
        weighs = isinstance(self.weights, str) and len(self.weights_) > 1
        pools = self.temperature == "learned" and not self.ridge_
        if weighs or pools:
            self._learn_fusion(training, examples, weighs, pools)
        if self.ridge_:
            # A list that has learned the templates' labels scores them unlike any query.
            usable = [not learns_from_labels(item) for item in self.named_lists_.values()]
            scores = self._map(lambda X: self._score_all(X, usable), training.X)
            self._ridge = TemplateRidge(scores.swapaxes(0, 1), self.weights_ * usable)

    def _score_all(self, X: Any, usable: list[bool]) -> np.ndarray:
        blank = np.zeros((n_rows(X), len(self._labels)))
        pairs = zip(self._sources(X), usable, strict=True)
        return np.stack([source(None) if use else blank for source, use in pairs], axis=1)

    def _learn_fusion(
        self, training: Training, examples: Examples, weighs: bool, pools: bool
    ) -> None:
        prior = np.array([(self.prior or {}).get(name, np.nan) for name in self.named_lists_])
        learned = None
        if len(rows := training.queries(_MAX_QUERIES)):
            scores, templates = examples(rows)
            scores = standardize(scores)
            learned = learn_fusion(
                scores if weighs else np.tensordot(self.weights_, scores, 1)[None],
                training.labels[templates],
                self._groups[templates],
                training.labels[rows],
                pools=pools,
                prior=prior if weighs else None,
            )
        if pools and learned:
            self.temperature_ = learned[1]
        if weighs:
            self.weights_ = learned[0] if learned else _without_evidence(prior)

    def _standardized(self, shortlist: Shortlist) -> np.ndarray:
        """Return the lists' z-scores, each label lifted by what all its templates say."""
        scores, templates = standardize(shortlist.scores), shortlist.templates
        if self.ridge_:
            scores += self._ridge.lift(shortlist.scores, templates, self._labels)
        if self.temperature_ is not None:
            mean = np.einsum("k,kqc->qc", self.weights_, scores)
            discounts = group_discounts(self._groups[templates], ~np.isnan(mean))
            scores += lift(mean, self._labels[templates], self.temperature_, discounts)
        return scores


def _without_evidence(prior: np.ndarray) -> np.ndarray:
    """Return the prior, where a list that it lacks gets its mean; or equal weights."""
    if np.nansum(prior):
        return check_weights(np.nan_to_num(prior, nan=np.nanmean(prior)), len(prior))
    warnings.warn(
        "The lists get equal weights: none finds a training protein's label in another "
        "group, so there is nothing to learn from.",
        UserWarning,
        stacklevel=2,
    )
    return check_weights(None, len(prior))
