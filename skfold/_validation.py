"""Checks of X, y, groups and parameters, shared by every estimator."""

from __future__ import annotations

import importlib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skfold._protein import Protein

Proteins = Iterable[str | Protein]


def check_proteins(X: Any) -> list[Protein]:
    """Return X as a list of proteins, or raise an error that names the bad one.

    Parameters
    ----------
    X : list, array, Series or one-column DataFrame
        Strings and proteins, mixed freely.

    Returns
    -------
    list of Protein
        The checked proteins.

    Examples
    --------
    >>> from skfold import check_proteins
    >>> check_proteins(["mkv", "MAG*"])
    [Protein('MKV'), Protein('MAG')]
    """
    if isinstance(X, str | bytes | Protein):
        raise ValueError(
            "X must be a list of sequences, not a bare string or Protein. "
            "Pass [sequence] for one protein, or read_fasta(path) for a file."
        )
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise ValueError(f"X must be a list of sequences, not {type(X).__name__}.")
    shape = getattr(X, "shape", (1,))
    if len(shape) != 1:
        if shape[1:] != (1,):
            raise ValueError(f"X must be one column of sequences; its shape is {shape}.")
        X = np.asarray(X, dtype=object)[:, 0]
    proteins = []
    for position, item in enumerate(X):
        try:
            proteins.append(item if isinstance(item, Protein) else Protein(item))
        except ValueError as error:
            cause = str(error).removeprefix("Protein: ")
            raise ValueError(f"Protein X[{position}]: {cause}") from None
    if not proteins:
        raise ValueError("X is empty: it needs at least one protein.")
    return proteins


def is_matrix(X: Any) -> bool:
    """Tell whether X holds numbers, such as vectors or scores, rather than proteins."""
    if isinstance(X, list | tuple):
        return bool(X) and np.ndim(X[0]) == 1 and isinstance(X[0][0], Real)
    if hasattr(X, "columns"):
        X = np.asarray(X)
    return len(getattr(X, "shape", ())) == 2 and X.dtype.kind in "biuf"


def name_of(protein: Protein) -> str:
    """Return how an error names a protein."""
    return repr(protein) if protein.id is None else f"Protein {protein.id!r}"


def require(protein: Protein, field: str) -> np.ndarray:
    """Return a protein's embedding or contacts, or say how to get them."""
    value = getattr(protein, field)
    if value is None:
        call = "ESMAnnotator(contacts=True)" if field == "contacts" else "ESMAnnotator()"
        raise ValueError(
            f"{name_of(protein)} has no {field}. Put {call} first in the Pipeline, "
            f"or pass your own as Protein(..., {field}=array)."
        )
    return value


def check_labels(values: ArrayLike | None, n_proteins: int, name: str) -> np.ndarray:
    """Return ``y`` or ``groups`` as an array with one value for each protein."""
    if values is None:
        raise ValueError(f"{name} is required: pass one label for each protein.")
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must be one column; its shape is {labels.shape}.")
    if len(labels) != n_proteins:
        raise ValueError(
            f"X and {name} differ in length: X has {n_proteins} proteins "
            f"and {name} has {len(labels)} labels."
        )
    # NumPy turns a NaN among strings into "nan", so look at the values as given.
    for position, label in enumerate(np.asarray(values, dtype=object).ravel()):
        if not isinstance(label, str | Real | np.bool_) or label != label:
            raise ValueError(f"{name}[{position}] is {label!r}, which is no label.")
        if labels.dtype == object and isinstance(label, str) != isinstance(labels[0], str):
            raise ValueError(f"{name} mixes text and numbers, as at {name}[{position}].")
    return labels


def n_rows(X: Any) -> int:
    """Return the number of proteins in X, which may be a sparse matrix."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def find_groups(X: Any, groups: ArrayLike | None) -> np.ndarray | None:
    """Return ``groups``, or else the proteins' superfamilies, or else None."""
    if groups is not None:
        return check_labels(groups, n_rows(X), "groups")
    if is_matrix(X):
        return None
    items = X if isinstance(X, Sequence) else np.asarray(X, dtype=object).ravel()
    proteins = [item for item in items if isinstance(item, Protein)]
    if all(protein.superfamily is None for protein in proteins):
        return None
    for position, item in enumerate(items):
        if getattr(item, "superfamily", None) is None and len(items) == len(X):
            name = name_of(item) if isinstance(item, Protein) else f"X[{position}]"
            raise ValueError(
                f"{name} has no superfamily, though other proteins do. "
                "Give every protein one, or pass groups."
            )
    return check_labels([p.superfamily for p in proteins], len(X), "superfamily")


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


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise unless a parameter is one of its choices."""
    if not any(isinstance(value, type(c)) and value == c for c in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, integer: bool = False
) -> None:
    """Raise unless a parameter is a finite number from ``low`` to ``high``."""
    is_number = isinstance(value, Integral if integer else Real)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        kind = "an integer" if integer else "a finite number"
        kind += f" of at least {low:g}" if low > -math.inf else ""
        kind += f" and at most {high:g}" if high < math.inf else ""
        raise ValueError(f"{name} must be {kind}; got {value!r}.")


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
