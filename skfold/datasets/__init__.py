"""Public benchmarks, users' labelled files and synthetic families."""

from skfold.datasets._bunch import PublishedSplits
from skfold.datasets._cath import fetch_cath, fetch_cath_names
from skfold.datasets._deepsf import fetch_deepsf
from skfold.datasets._labelled import load_labelled
from skfold.datasets._lindahl import fetch_lindahl
from skfold.datasets._scop import fetch_scope, fetch_scope_names
from skfold.datasets._synthetic import make_folds

__all__ = [
    "fetch_cath",
    "fetch_cath_names",
    "fetch_deepsf",
    "fetch_lindahl",
    "fetch_scope",
    "fetch_scope_names",
    "load_labelled",
    "make_folds",
]
