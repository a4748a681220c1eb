"""Functions that reach a ranker through Pipelines and fitted searches."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skfold.protein import Proteins
from skfold.ranking._lists import unwrap
from skfold.utils import check_number


def find_ranker(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Return the fitted ranker inside an estimator, and X as it gets it."""
    check_is_fitted(estimator)
    ranker, X = unwrap(estimator, X)
    if not hasattr(ranker, "template_scores"):
        raise ValueError(f"{type(ranker).__name__} is no ranker: it scores no templates.")
    return ranker, X


def template_scores(estimator: Any, X: Proteins) -> np.ndarray:
    """Score queries against every template.

    Parameters
    ----------
    estimator : estimator
        A fitted ranker, or a Pipeline or search that ends in one.
    X : list of str or Protein
        The queries.

    Returns
    -------
    ndarray of shape (n_queries, n_templates)
        The scores; larger means closer.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skfold.ranking import TemplateRanker, template_scores
    >>> from skfold.similarity import AlignmentKernel
    >>> model = make_pipeline(AlignmentKernel(), TemplateRanker("precomputed"))
    >>> template_scores(model.fit(["MKVLW", "GGDEG"], ["a", "b"]), ["MKVW"]).shape
    (1, 2)
    """
    ranker, X = find_ranker(estimator, X)
    return ranker.template_scores(X)


def rank(estimator: Any, X: Proteins, k: int = 5) -> np.ndarray:
    """Return each query's best templates.

    Parameters
    ----------
    estimator : estimator
        A fitted ranker, or a Pipeline or search that ends in one.
    X : list of str or Protein
        The queries.
    k : int, default=5
        How many templates to give, or all if there are fewer.

    Returns
    -------
    ndarray of shape (n_queries, k)
        Positions in the training data, the best first.

    Examples
    --------
    >>> from skfold.ranking import TemplateRanker, rank
    >>> ranker = TemplateRanker().fit(["GGDEG", "MKVLW", "MKAAA"], ["a", "b", "c"])
    >>> rank(ranker, ["MKVIW"], k=2)
    array([[1, 2]])
    """
    check_number("k", k, 1, integer=True)
    return np.argsort(-template_scores(estimator, X), axis=1, kind="stable")[:, :k].copy()


def list_scores(estimator: Any, X: Proteins) -> dict[str, np.ndarray]:
    """Return, in one pass, what each list of a reranker says and what comes of it.

    Parameters
    ----------
    estimator : estimator
        A fitted ranker, or a Pipeline or search that ends in one.
    X : list of str or Protein
        The queries.

    Returns
    -------
    dict of ndarray of shape (n_queries, n_templates)
        Template scores. ``"fused"`` is the ranker's own. A ``DFGPageRankReranker`` or
        ``FusionReranker`` also gives each list by name, on the first list's candidates,
        and their plain ``"mean"``.

    Examples
    --------
    >>> from skfold.ranking import FusionReranker, list_scores
    >>> from skfold.similarity import AlignmentKernel, VectorSimilarity
    >>> fusion = FusionReranker([("top", VectorSimilarity()), ("sw", AlignmentKernel())])
    >>> list(list_scores(fusion.fit(["MKVLW", "GGDEG"], ["a", "b"]), ["MKVW"]))
    ['top', 'sw', 'mean', 'fused']
    """
    ranker, X = find_ranker(estimator, X)
    if hasattr(ranker, "list_scores"):
        return ranker.list_scores(X)
    return {"fused": ranker.template_scores(X)}
