"""The disk cache of annotations: one ``.npy`` file for each sequence and item.

Each file appears whole or not at all, so processes need no lock and a kill spoils
nothing.
"""

from __future__ import annotations

import hashlib
import math
import os
from pathlib import Path

import numpy as np

from skfold.utils import StoredArray, replace_when_complete

_HEADER_BYTES = 128


class ArrayCache:
    """The arrays of one model revision, under one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()

    def find(
        self, item: str, sequence: str, shape: tuple[int, ...], dtype: type
    ) -> StoredArray | None:
        """Return a reference to the array, or None if it is absent or cut short."""
        path = self._path(item, sequence)
        size = _HEADER_BYTES + math.prod(shape) * np.dtype(dtype).itemsize
        whole = os.path.isfile(path) and os.path.getsize(path) >= size
        return StoredArray(path, shape) if whole else None

    def store(self, item: str, sequence: str, array: np.ndarray) -> StoredArray:
        """Write an array and return a reference to it."""
        path = self._path(item, sequence)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with replace_when_complete(path) as file:
                np.lib.format.write_array_header_1_0(
                    file, np.lib.format.header_data_from_array_1_0(array)
                )
                # np.save would write past Python's file and lose the cause of a failure.
                file.write(array.tobytes())
        except OSError as error:
            raise OSError(
                error.errno,
                f"Could not write to the cache in {self.folder}: {error.strerror}. What "
                "is there is intact. Make room, or set SKFOLD_CACHE to another folder",
            ) from error
        return StoredArray(path, array.shape)

    def _path(self, item: str, sequence: str) -> str:
        key = hashlib.sha256(sequence.encode()).hexdigest()[:32]
        return os.path.join(self.folder, item, key[:2], f"{key}.npy")
