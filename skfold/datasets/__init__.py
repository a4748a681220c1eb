"""Public benchmarks, users' labelled files and synthetic families."""

from skfold.datasets._labelled import load_labelled
from skfold.datasets._lindahl import fetch_lindahl
from skfold.datasets._scop import fetch_scope, fetch_scope_names
from skfold.datasets._synthetic import make_folds

__all__ = ["fetch_lindahl", "fetch_scope", "fetch_scope_names", "load_labelled", "make_folds"]
