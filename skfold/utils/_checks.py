"""Checks of parameters and of optional packages."""

from __future__ import annotations

import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_scalar


def n_rows(X: Any) -> int:
    """Return the number of proteins in X, which may be a sparse matrix."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def check_indices(indices: ArrayLike, n_queries: int, n_templates: int) -> np.ndarray:
    """Return a shortlist as an array with a row of template numbers for each query."""
    array = np.asarray(indices)
    if array.ndim != 2 or len(array) != n_queries or array.dtype.kind not in "iu":
        raise ValueError(
            f"indices must be integers of shape ({n_queries}, n_candidates); "
            f"got {array.dtype} of shape {array.shape}."
        )
    if not array.size or array.min() < 0 or array.max() >= n_templates:
        raise ValueError(f"indices must name templates from 0 to {n_templates - 1}.")
    return array.astype(np.intp)


def check_shape(name: str, array: Any, *shape: int | None) -> None:
    """Raise unless a restored array has a shape, in which None is any size above zero."""
    found = np.shape(array)
    if len(found) != len(shape) or any(
        size == 0 if wanted is None else size != wanted
        for size, wanted in zip(found, shape, strict=True)
    ):
        raise ValueError(f"{name} has shape {found}, not {shape}.".replace("None", "n"))


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless a parameter is one of its choices."""
    value = value.item() if isinstance(value, np.generic) else value
    if not any(isinstance(value, type(c)) and value == c for c in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, integer: bool = False
) -> None:
    """Raise unless a parameter is a finite number from ``low`` to ``high``."""
    try:
        check_scalar(value, name, Integral if integer else Real, min_val=low, max_val=high)
    except TypeError as error:
        raise ValueError(error) from None
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite; got {value!r}.")


def require_extra(extra: str, user: str, *modules: str) -> None:
    """Import optional packages, or say how to install them."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise ImportError(
                f"{user} needs {module}. Install it with: pip install 'skfold[{extra}]' "
                f"(in a clone: pip install '.[{extra}]')"
            ) from error


def check_device(device: Any, user: str) -> None:
    """Raise unless torch can compute on a device. The CPU is taken on trust."""
    if str(device) == "cpu":
        return
    require_extra("esm", user, "torch")
    import torch

    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"device={device!r} cannot be used: {cause}") from None
