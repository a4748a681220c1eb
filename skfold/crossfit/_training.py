"""Training data, split by group so that no score comes from a memorised pair."""

from __future__ import annotations

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skfold.protein import (
    check_labels,
    check_proteins,
    digest,
    find_groups,
    is_matrix,
    sequence_digests,
)
from skfold.utils import n_rows

N_PARTS = 3


def check_input(X: Any) -> Any:
    """Return X as proteins or, if it holds numbers, as a finite matrix."""
    if is_matrix(X):
        return check_array(X, accept_sparse="csr", input_name="X")
    return check_proteins(X)


def learns_from_labels(estimator: Any) -> bool:
    """Tell whether an estimator, or any part of it, may use ``y`` when fitted.

    Tags are trusted only in scikit-learn and skfold. Others often leave them unset,
    and cross-fitting what needs none costs only time.
    """
    if isinstance(estimator, list | tuple):
        return any(learns_from_labels(item) for item in estimator)
    if isinstance(estimator, FrozenEstimator) or not hasattr(estimator, "fit"):
        return False
    return (
        type(estimator).__module__.partition(".")[0] not in ("sklearn", "skfold")
        or get_tags(estimator).target_tags.required
        or learns_from_labels(list(estimator.get_params(deep=False).values()))
    )


def freeze_if_fitted(part: Any) -> Any:
    """Keep a trained part as it is: cloning would throw its weights away."""
    if isinstance(part, FrozenEstimator | str):
        return part
    try:
        check_is_fitted(part)
    except NotFittedError:
        return part
    return FrozenEstimator(part)


def fit_with_groups(estimator: Any, X: Any, y: np.ndarray, groups: np.ndarray | None) -> Any:
    """Fit, and give the groups to the estimator or its last step if it takes them."""
    last, prefix = estimator, ""
    while isinstance(last, Pipeline):
        prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
    if not has_fit_parameter(last, "groups"):
        return estimator.fit(X, y)
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **{f"{prefix}groups": groups})


class Training:
    """The checked X, y and groups of one fit, shared by all that nests inside it."""

    def __init__(self, X: Any, y: ArrayLike | None, groups: ArrayLike | None) -> None:
        self.X = check_input(X)
        self._origin: Training | None = None
        self.y = check_labels(y, n_rows(self.X), "y")
        self.labels = np.unique(self.y, return_inverse=True)[1]
        self.named_groups = find_groups(self.X, groups)
        if groups is not None and isinstance(self.X, list):
            # In the proteins, groups reach every nested estimator without routing.
            names = np.asarray(self.named_groups).tolist()
            self.X = [p.replace(superfamily=g) for p, g in zip(self.X, names, strict=True)]

    def rows(self, rows: np.ndarray) -> Any:
        """Return some rows of X."""
        return _safe_indexing(self.X, rows)

    def transformed(self, X: Any) -> Training:
        """Return the same data after a step of a Pipeline, with the same partition."""
        other = Training(X, self.y, self.named_groups)
        other._origin = self
        return other

    def without(self, part: int) -> Training:
        """Return the training data of all the other parts."""
        rows = np.flatnonzero(self.parts != part)
        return Training(self.rows(rows), self.y[rows], self.groups[rows])

    @cached_property
    def keys(self) -> np.ndarray:
        """A number for each row that depends on its content, not on its place."""
        if self._origin is not None:
            return self._origin.keys
        if isinstance(self.X, list):
            return sequence_digests(self.X)
        # Sorted, since reordering the templates reorders a score matrix's columns.
        rows = (row.data if sparse.issparse(row) else row for row in self.X)
        return digest(np.sort(row).astype(np.float32).tobytes() for row in rows)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, in an order that does not depend on the one they came in."""
        return np.lexsort((self.labels, self.keys))

    @cached_property
    def groups(self) -> np.ndarray:
        """Each row's group, as a number."""
        if self._origin is not None:
            return self._origin.groups
        names = self.named_groups
        if names is None:
            warnings.warn(
                "No groups were given, so each protein is its own group and training "
                "sees closer relatives than a test will. Pass groups= to fit (inside a "
                "Pipeline or a search, with sklearn.set_config(enable_metadata_routing="
                "True)), or set Protein.superfamily.",
                UserWarning,
                stacklevel=2,
            )
            names = self.keys
        return np.unique(names, return_inverse=True)[1]

    @cached_property
    def parts(self) -> np.ndarray:
        """Each row's part of a partition by group, with each label spread over parts."""
        label_of = np.full(self.groups.max() + 1, len(self.y))
        np.minimum.at(label_of, self.groups, self.labels)
        return (np.argsort(np.argsort(label_of, kind="stable")) % N_PARTS)[self.groups]

    def unsort(self, blocks: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Put results that were made part by part back in the order of ``rows``."""
        return np.concatenate(blocks)[np.argsort(np.argsort(self.parts[rows], kind="stable"))]

    def queries(self, limit: int) -> np.ndarray:
        """Choose up to ``limit`` rows whose label also occurs in another group.

        Groups take turns, so that the small ones are all there. The order does not
        depend on that of X.
        """
        pairs = np.unique(np.column_stack([self.labels, self.groups]), axis=0)
        rows = np.flatnonzero(np.bincount(pairs[:, 0])[self.labels] > 1)
        rows = rows[np.lexsort((self.labels[rows], self.keys[rows], self.groups[rows]))]
        turn = np.arange(len(rows)) - np.searchsorted(self.groups[rows], self.groups[rows])
        return rows[np.lexsort((self.keys[rows], turn))][:limit]
