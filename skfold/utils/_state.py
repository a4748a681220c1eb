"""Fitted estimators as a JSON tree and plain arrays, with no pickle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch

Arrays = dict[str, np.ndarray]

_CLASSES: dict[str, type[Storable]] = {}


class Storable:
    """A part of a saved file, which writes and reads its own fitted state.

    The class's name, its parameters and the keys of ``fitted_state`` are part of the
    file format: to change one, add a migration.
    """

    # The attributes that the default fitted_state and restore copy.
    _stored: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("skfold."):
            _CLASSES[cls.__name__] = cls

    def fitted_state(self) -> dict[str, Any]:
        """Return what ``fit`` learned, for ``restore``.

        Returns
        -------
        dict
            Arrays, plain values and other parts, by name. It is empty before ``fit``.
        """
        return {name: getattr(self, name) for name in self._stored if hasattr(self, name)}

    def restore(self, **state: Any) -> Self:
        """Take a saved state in place of ``fit``.

        Parameters
        ----------
        **state : dict
            What ``fitted_state`` gave.

        Returns
        -------
        self
            The fitted estimator.
        """
        for name in self._stored:
            setattr(self, name, state[name])
        return self


def flatten(value: Any, arrays: Arrays, path: str = "") -> Any:
    """Return a value as a JSON tree, and put its arrays into ``arrays``."""

    def each(items: Mapping[Any, Any]) -> dict[Any, Any]:
        return {key: flatten(item, arrays, f"{path}.{key}") for key, item in items.items()}

    if isinstance(value, np.ndarray):
        # An array that two parts share is written once.
        name = next((name for name, array in arrays.items() if array is value), path[1:])
        while arrays.setdefault(name, value) is not value:
            name += "'"
        return {"array": name}
    if isinstance(value, FrozenEstimator):
        return {"frozen": flatten(value.estimator, arrays, path)}
    if isinstance(value, Storable) and _CLASSES.get(type(value).__name__) is type(value):
        params, state = each(value.get_params(deep=False)), each(value.fitted_state())  # type: ignore[attr-defined]
        return {"part": type(value).__name__, "params": params, "state": state}
    if isinstance(value, Mapping):
        return {"dict": each(value)}
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return {kind: list(each(dict(enumerate(value))).values())}
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"{value!r} cannot be saved as plain arrays.")
    return value


def rebuild(tree: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Undo ``flatten``. Only skfold's own parts are made, so no other code can run."""

    def each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: rebuild(item, arrays) for key, item in items.items()}

    match tree:
        case {"array": name}:
            return arrays[name]
        case {"frozen": part}:
            return FrozenEstimator(rebuild(part, arrays))
        case {"part": name, "params": params, "state": state}:
            part = _CLASSES[name](**each(params))
            return part.restore(**each(state)) if state else part
        case {"dict": items}:
            return Bunch(**each(items))
        case {"list": items}:
            return [rebuild(item, arrays) for item in items]
        case {"tuple": items}:
            return tuple(rebuild(item, arrays) for item in items)
    return tree
