"""Another tool's hits as a similarity."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from skfold.io import read_hits
from skfold.protein import Protein, name_of
from skfold.similarity._base import BaseSimilarity
from skfold.utils import check_choice, some


class HitTableSimilarity(BaseSimilarity):
    """Look scores up, by ``Protein.id``, in the hits of a tool such as HHsearch.

    A pair takes its best hit, and a pair with none ranks last. To learn from this list
    or cross-validate it, search all the proteins against each other.

    Parameters
    ----------
    hits : path-like, or table
        What ``read_hits`` takes or returns, or a DataFrame with the same columns.
    by : {"score", "evalue"}, default="score"
        Use the score, or minus the log10 of the E-value.
    missing : {"error", "last"}, default="error"
        What to do with a query whose id is nowhere in the table. Usually the tool
        changed the ids; with ``"last"`` it is a query that found nothing.

    Attributes
    ----------
    floor_ : float
        The score of a pair with no hit: one below the worst hit.

    Examples
    --------
    >>> from skfold import Protein
    >>> from skfold.similarity import HitTableSimilarity
    >>> hits = {"query": ["q", "q"], "target": ["t2", "t3"], "score": [50.0, 20.0]}
    >>> templates = [Protein("MKV", id=name) for name in ("t1", "t2", "t3")]
    >>> HitTableSimilarity(hits).fit(templates).transform([Protein("MKL", id="q")])
    array([[19., 50., 20.]])
    """

    def __init__(self, hits: Any, by: str = "score", *, missing: str = "error") -> None:
        self.hits = hits
        self.by = by
        self.missing = missing

    def _fit(self, X: list[Protein], y: ArrayLike | None) -> None:
        check_choice("by", self.by, ("score", "evalue"))
        check_choice("missing", self.missing, ("error", "last"))
        hits = self.hits
        if isinstance(hits, str | os.PathLike | list):
            hits = read_hits(hits)
        scores = np.asarray(hits[self.by], dtype=float)
        if self.by == "evalue":
            scores = -np.log10(np.maximum(scores, 1e-300))
        if not np.isfinite(scores).all():
            raise ValueError(f"hits holds a NaN or infinite {self.by}.")
        ends = [np.asarray(hits[side], dtype=str) for side in ("query", "target")]
        names, numbers = np.unique(ends, return_inverse=True)
        self._numbers = {name: i for i, name in enumerate(names.tolist())}
        rows, columns = numbers.reshape(2, -1)
        templates = self._look_up(X)
        if not np.isin(templates, columns).any():
            raise ValueError(
                f"No template id, such as {some([p.id for p in X])}, matches a target of "
                f"the hits, such as {some(np.unique(ends[1]).tolist())}."
            )
        self.floor_ = scores.min() - 1
        order = np.argsort(-scores)
        best = order[np.unique((rows * len(names) + columns)[order], return_index=True)[1]]
        # The last row and column are empty: they serve the ids that have no hit.
        table = sparse.csr_array(
            (scores[best] - self.floor_, (rows[best], columns[best])), shape=(len(names) + 1,) * 2
        )
        self._table = table[:, templates]

    def _look_up(self, X: list[Protein]) -> np.ndarray:
        for protein in X:
            if protein.id is None:
                raise ValueError(f"{name_of(protein)} has no id to look up in the hits.")
        return np.array([self._numbers.get(str(p.id), len(self._numbers)) for p in X])

    def _score(self, X: list[Protein], indices: np.ndarray | None) -> np.ndarray:
        rows = self._look_up(X)
        unknown = [p.id for p, row in zip(X, rows, strict=True) if row == len(self._numbers)]
        if unknown and self.missing == "error":
            raise ValueError(
                f"These ids match nothing in the hits: {some(unknown)}. The hits have ids "
                f"such as {some(list(self._numbers)[:3])}. If these queries just found "
                "nothing, pass missing='last'."
            )
        scores = self._table[rows].toarray() + self.floor_
        return scores if indices is None else np.take_along_axis(scores, indices, axis=1)
