"""The frame of the rerankers that give each list a weight."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch

from skfold.crossfit import Training, learns_from_labels
from skfold.graph import check_weights
from skfold.protein import Proteins
from skfold.ranking._base import Examples, MultiListRanker
from skfold.ranking._pooling import group_discounts, lift
from skfold.ranking._ridge import TemplateRidge
from skfold.ranking._shortlist import Candidates, Shortlist
from skfold.ranking._weights import learn_fusion
from skfold.utils import Storable, check_choice, check_number, check_shape, n_rows, standardize

# A handful of weights needs no more.
_MAX_QUERIES = 600
# Numbers of templates: ridge regression costs their square.
_AUTO_RIDGE, _MAX_RIDGE = 500, 5_000


class WeightedReranker(Storable, MultiListRanker):
    """A reranker with a weight for each list: equal, given or learned."""

    weights: Any
    prior: Any
    temperature: Any
    ridge: Any

    _stored = (
        "named_lists_",
        "template_labels_",
        "template_keys_",
        "template_groups_",
        "weights_",
        "temperature_",
    )

    def list_scores(self, X: Proteins) -> dict[str, np.ndarray]:
        """Return, in one pass, what each list says and what comes of it.

        Parameters
        ----------
        X : list of str or Protein, or array-like of precomputed scores
            The queries.

        Returns
        -------
        dict of ndarray of shape (n_queries, n_templates)
            See ``skfold.ranking.list_scores``.
        """
        chunks = self._in_chunks(self._stages, self._check_queries(X))
        stages = map(np.vstack, zip(*chunks, strict=True))
        return dict(zip([*self.named_lists_, "mean", "fused"], stages, strict=True))

    def fitted_state(self) -> dict[str, Any]:
        """Return what ``fit`` learned, for ``restore``."""
        if getattr(self, "ridge_", False):
            raise TypeError("A reranker that uses ridge regression cannot be saved as arrays.")
        return super().fitted_state()

    def restore(self, **state: Any) -> Self:
        """Take a saved state in place of ``fit``.

        Parameters
        ----------
        **state : dict
            The fitted ``named_lists_``; each template's label, key that breaks its ties
            and group, as ``template_labels_``, ``template_keys_`` and ``template_groups_``;
            ``weights_`` and ``temperature_``.

        Returns
        -------
        self
            The fitted reranker.
        """
        super().restore(**state)
        self.named_lists_ = Bunch(**self.named_lists_)
        for fitted in self.named_lists_.values():
            for name in ("template_labels_", "template_keys_", "template_groups_"):
                check_shape(name, state[name], fitted.n_templates_)
        self._keep_templates(self.template_labels_, self.template_keys_)
        self.template_groups_ = np.unique(state["template_groups_"], return_inverse=True)[1]
        self.weights_ = check_weights(state["weights_"], len(self.named_lists_))
        if state["temperature_"] is not None:
            check_number("temperature_", state["temperature_"], 1e-6)
        self.ridge_, self._is_fitted = False, True
        return self

    def _stages(self, X: Any) -> list[np.ndarray]:
        shortlist = self._shortlist(X)
        mean = standardize(shortlist.scores).mean(axis=0)
        later = [*shortlist.scores[1:], mean, self._fuse(shortlist)]
        return [shortlist.first, *map(shortlist.expand, later)]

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
        self.template_groups_ = training.groups if known else np.arange(len(training.y))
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
                self.template_groups_[templates],
                training.labels[rows],
                pools=pools,
                prior=prior if weighs else None,
            )
        if pools and learned:
            self.temperature_ = learned[1]
        if weighs:
            self.weights_ = learned[0] if learned else _without_evidence(prior)

    def _standardized(self, shortlist: Shortlist | Candidates) -> np.ndarray:
        """Return the lists' z-scores, each label lifted by what all its templates say."""
        scores, templates = standardize(shortlist.scores), shortlist.templates
        if self.ridge_:
            scores += self._ridge.lift(shortlist.scores, templates, self._labels)
        if self.temperature_ is not None:
            mean = np.einsum("k,kqc->qc", self.weights_, scores)
            discounts = group_discounts(self.template_groups_[templates], ~np.isnan(mean))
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
