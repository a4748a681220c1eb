"""Where skfold keeps files, and how it writes and refers to them."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from platformdirs import user_cache_path

PathLike = str | os.PathLike[str]


def cache_home() -> Path:
    """Return ``$SKFOLD_CACHE``, or else ``skfold`` in the user's cache folder."""
    return Path(os.environ.get("SKFOLD_CACHE") or user_cache_path("skfold", False)).expanduser()


@contextmanager
def replace_when_complete(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of ``path`` only if the block ends well."""
    if os.path.exists(path) and not os.path.isfile(path):
        # A pipe or a device, such as /dev/null, must be written to, not replaced.
        with open(path, "wb") as file:
            yield file
        return
    path = Path(path).resolve()
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@dataclass(frozen=True, slots=True)
class StoredArray:
    """An array in a ``.npy`` file, mapped when asked for and pickled as its path.

    A map holds a file descriptor, so thousands of them cannot stay open.
    """

    path: str
    shape: tuple[int, ...]

    def load(self) -> np.ndarray:
        """Map the array, read-only."""
        try:
            return np.load(self.path, mmap_mode="r")
        except FileNotFoundError:
            raise FileNotFoundError(
                f"{self.path} is not in this machine's cache. Annotate the proteins again "
                "or, on a cluster, put the cache on a shared disk or pass cache=False."
            ) from None
