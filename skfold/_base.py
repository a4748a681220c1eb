"""What the estimators that take proteins have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, gen_even_slices

T = TypeVar("T")


class ProteinEstimator(BaseEstimator):
    """An estimator whose X is a list of sequences or proteins."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = True
        tags.input_tags.string = True
        return tags


def map_chunks(
    function: Callable[..., T], columns: Sequence[Any], n_jobs: int | None
) -> list[T]:
    """Call ``function`` on matching slices of ``columns``, through joblib.

    A column that is None stays None. Threads are preferred, since the kernels release
    the GIL; ``joblib.parallel_config`` can choose processes or Dask instead.
    """
    n_workers = effective_n_jobs(n_jobs)
    if n_workers == 1:
        return [function(*columns)]
    # Several chunks a worker even out their lengths.
    chunks = gen_even_slices(len(columns[0]), 4 * n_workers)
    return Parallel(n_jobs=n_jobs, prefer="threads")(
        delayed(function)(*(None if c is None else c[chunk] for c in columns))
        for chunk in chunks
    )
