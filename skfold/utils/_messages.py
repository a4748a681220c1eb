"""Parts of error messages, and warnings."""

from __future__ import annotations

import os
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from joblib import Parallel

from skfold.utils._storage import PathLike

_warned: WeakKeyDictionary[Parallel, set[str]] = WeakKeyDictionary()


@contextmanager
def within(place: PathLike) -> Iterator[None]:
    """Put a file's name, or a place in it, before any ``ValueError`` of the block."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(place)}: {str(error).rstrip('.')}.") from None


def some(names: Sequence[Any]) -> str:
    """List the first few names, for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(repr, names[:5])) + more


def current_run() -> Parallel | None:
    """Return the outermost loop of joblib, such as a search's, that this call runs in."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    owners = (f.f_locals.get("self") for f in frames if f.f_globals.get("__package__") == "joblib")
    return [None, *(owner for owner in owners if isinstance(owner, Parallel))][-1]


def warn_once(message: str) -> None:
    """Warn once for a whole cross-validation, which resets Python's own memory at each split."""
    run = current_run()
    given = set() if run is None else _warned.setdefault(run, set())
    if message not in given:
        warnings.warn(message, UserWarning, stacklevel=3)
        given.add(message)
