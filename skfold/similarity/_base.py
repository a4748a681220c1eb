"""The frame of every similarity."""

from __future__ import annotations

from abc import ABCMeta, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from skfold.base import ProteinEstimator
from skfold.crossfit import Training, learns_from_labels
from skfold.protein import Proteins, check_labels, check_proteins
from skfold.utils import check_indices, n_rows


class BaseSimilarity(TransformerMixin, ProteinEstimator, metaclass=ABCMeta):
    """A transformer from queries to their scores against the training proteins."""

    __metadata_request__fit = {"groups": True}
    __metadata_request__fit_transform = {"groups": True}

    def fit(self, X: Proteins, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Keep the templates.

        Parameters
        ----------
        X : list of str or Protein
            The templates.
        y : array-like of shape (n_templates,), default=None
            Their labels, for a part that learns from them.
        groups : array-like of shape (n_templates,), default=None
            Their superfamilies, likewise. By default ``Protein.superfamily``.

        Returns
        -------
        self
            The fitted similarity.
        """
        X = self._check_input(X)
        if y is not None and learns_from_labels(self):
            X = Training(X, y, groups).X
        elif y is not None and np.ndim(y) == 1:
            check_labels(y, n_rows(X), "y")
        self._fit(X, y)
        self.n_templates_ = n_rows(X)
        return self

    def fit_transform(
        self, X: Proteins, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> np.ndarray:
        """Keep the templates and score them against each other.

        If a part learns from ``y``, each row comes from a copy of it that has not seen
        the row's group, as in scikit-learn's ``TargetEncoder``. The next step of a
        Pipeline then learns from scores like those it will be tested on.

        Parameters
        ----------
        X : list of str or Protein
            The templates.
        y : array-like of shape (n_templates,), default=None
            Their labels.
        groups : array-like of shape (n_templates,), default=None
            Their superfamilies. By default ``Protein.superfamily``.

        Returns
        -------
        ndarray of shape (n_templates, n_templates)
            The scores.
        """
        X = self._check_input(X)
        self.fit(X, y, groups)
        if y is None or not learns_from_labels(self):
            return self.transform(X)
        training = Training(X, y, groups)
        blocks = []
        for part in np.unique(training.parts):
            held = np.flatnonzero(training.parts == part)
            rest = training.without(part)
            name, learned = clone(self).fit(rest.X, rest.y)._learned_part()
            copy = clone(self).set_params(**{name: FrozenEstimator(learned)})
            blocks.append(copy.fit(X).transform(training.rows(held)))
        return training.unsort(blocks, np.arange(self.n_templates_))

    def transform(self, X: Proteins) -> np.ndarray:
        """Score queries against every template; larger means closer.

        Parameters
        ----------
        X : list of str or Protein
            The queries.

        Returns
        -------
        ndarray of shape (n_queries, n_templates)
            The scores.
        """
        check_is_fitted(self, "n_templates_")
        return self._score(self._check_input(X), None)

    def score_candidates(self, X: Proteins, indices: ArrayLike) -> np.ndarray:
        """Score each query against its own shortlist of templates.

        Parameters
        ----------
        X : list of str or Protein
            The queries.
        indices : array-like of shape (n_queries, n_candidates)
            The numbers of the templates to score.

        Returns
        -------
        ndarray of shape (n_queries, n_candidates)
            The scores.
        """
        check_is_fitted(self, "n_templates_")
        X = self._check_input(X)
        return self._score(X, check_indices(indices, n_rows(X), self.n_templates_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each column after its template's number.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            The names.
        """
        check_is_fitted(self, "n_templates_")
        return np.array([f"template{i}" for i in range(self.n_templates_)], dtype=object)

    def _check_input(self, X: Any) -> Any:
        return check_proteins(X)

    def _learned_part(self) -> tuple[str, Any]:
        """Return the parameter that may learn from labels, and its fitted value."""
        raise NotImplementedError

    @abstractmethod
    def _fit(self, X: Any, y: ArrayLike | None) -> None: ...

    @abstractmethod
    def _score(self, X: Any, indices: np.ndarray | None) -> np.ndarray: ...
