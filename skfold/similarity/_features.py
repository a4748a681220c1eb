"""Vectors of proteins, reused where they depend on nothing that was fitted."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from skfold.feature_extraction import (
    ACCVectorizer,
    CompositionVectorizer,
    SOFMVectorizer,
    TopNGramVectorizer,
)
from skfold.protein import Protein
from skfold.utils import content_key, reuse_limit, reuse_rows

# These read only their parameters and what _key holds. A subclass might read more.
_REUSED = (ACCVectorizer, CompositionVectorizer, SOFMVectorizer, TopNGramVectorizer)


def reused_vectors(vectorizer: Any, X: Any) -> Any:
    """Return ``vectorizer.transform(X)``, computing only the rows that are not kept."""
    if type(vectorizer) not in _REUSED or not isinstance(X, list) or not reuse_limit():
        return vectorizer.transform(X)

    def compute(places: list[int]) -> list[tuple[np.ndarray, ...]]:
        vectors = vectorizer.transform([X[i] for i in places])
        if not sparse.issparse(vectors):
            return list(zip(np.asarray(vectors)))
        parts = (np.split(a, vectors.indptr[1:-1]) for a in (vectors.data, vectors.indices))
        return list(zip(*parts, strict=True))

    width = vectorizer.n_features_out_
    context = content_key(type(vectorizer), width, vectorizer.get_params())
    values, *columns = zip(*reuse_rows(context, list(map(_key, X)), compute), strict=True)
    if not columns:
        return np.array(values)
    bounds = np.cumsum([0, *map(len, values)])
    data = np.concatenate(values), np.concatenate(columns[0]), bounds
    return sparse.csr_matrix(data, (len(X), width))


def _key(protein: Protein) -> bytes:
    return content_key(protein.sequence, protein.msa, protein.profile)
