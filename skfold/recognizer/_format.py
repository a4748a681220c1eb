"""The saved file: a NumPy ``.npz`` of plain arrays, one of which is a JSON header."""

from __future__ import annotations

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from skfold.recognizer import _version1
from skfold.utils import Arrays, PathLike, flatten, rebuild, replace_when_complete

T = TypeVar("T")

FORMAT_VERSION = 2
_STEPS = "/steps"
# Smaller arrays are not worth rounding, and some of them could not bear it.
_MIN_ROUNDED = 100_000
# Numbers hardly compress, so a file that unpacks to much more is none of ours.
_MAX_RATIO, _MARGIN = 10, 10_000_000


def as_saved(part: T) -> T:
    """Return a copy whose large matrices are rounded to the 8 bits a number that a file holds."""
    arrays: Arrays = {}
    tree = flatten(part, arrays)
    for name, array in arrays.items():
        if rounded := _round(array):
            arrays[name] = np.multiply(*rounded)
    return rebuild(tree, arrays)


def write(path: PathLike, state: Mapping[str, Any]) -> None:
    """Save, replacing any file at ``path`` only once the new one is whole."""
    arrays: Arrays = {}
    header = {"format": "skfold", "version": FORMAT_VERSION, "state": flatten(state, arrays)}
    for name, array in list(arrays.items()):
        if (rounded := _round(array)) and np.array_equal(np.multiply(*rounded), array):
            arrays[name], arrays[name + _STEPS] = rounded
    with replace_when_complete(path) as file:
        np.savez_compressed(file, header=np.array(json.dumps(header)), **arrays)  # type: ignore[arg-type]


def read(path: PathLike) -> Any:
    """Load and check a saved file of any version. Nothing in it is unpickled."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
                if size > _MAX_RATIO * os.fstat(file.fileno()).st_size + _MARGIN:
                    raise ValueError(f"it would unpack to {size // 10**6:,} MB")
                header = json.loads(archive["header"].item())
                if header["format"] != "skfold":
                    raise ValueError("its header is wrong")
                if header["version"] <= FORMAT_VERSION:
                    return _read_parts(header, archive)
        except Exception as error:  # Damage surfaces in zipfile, NumPy or JSON, as anything.
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            if isinstance(error, zipfile.BadZipFile):
                cause = "it is cut off, or fails its checksum"
            raise ValueError(f"{path} is damaged, or is no skfold library: {cause}.") from None
    raise ValueError(
        f"{path} has format version {header['version']}, from a later skfold; this one "
        f"reads up to version {FORMAT_VERSION}. Upgrade skfold."
    )


def _read_parts(header: dict[str, Any], archive: Any) -> Any:
    is_old = header["version"] == 1
    used = _version1.ARRAYS if is_old else set(_array_names(header["state"]))
    if unused := set(archive) - {"header", *used, *(name + _STEPS for name in used if not is_old)}:
        raise ValueError(f"no part uses its array {min(unused)!r}")
    if is_old:
        return _version1.migrate(header, dict(archive))
    arrays = {name: archive[name] for name in used}
    for name in used:
        if name + _STEPS in archive:
            arrays[name] = arrays[name] * archive[name + _STEPS]
    return rebuild(header["state"], arrays)


def _array_names(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict) and isinstance(tree.get("array"), str):
        yield tree["array"]
    elif isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _array_names(branch)


def _round(array: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Return a large matrix as bytes, and the size of a step in each of its rows."""
    if array.dtype not in (np.float32, np.float64) or array.ndim != 2 or array.size < _MIN_ROUNDED:
        return None
    # A step has few digits, so that the products are exact and rounding again changes nothing.
    fractions, powers = np.frexp(np.maximum(abs(array).max(axis=1, keepdims=True), 1e-30) / 127)
    steps = np.ldexp(np.round(fractions * 1024) / 1024, powers).astype(np.float32)
    return np.rint(array / steps).astype(np.int8), steps
