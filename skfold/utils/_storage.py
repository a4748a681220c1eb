"""Where skfold keeps files, and how it writes and refers to them."""

from __future__ import annotations

import glob
import hashlib
import io
import os
import re
import stat
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from platformdirs import user_cache_path

PathLike = str | os.PathLike[str]

_MAX_LINKS = 40
_MAX_NAME = 200  # Of the 255 bytes that a file's name may have.


def cache_home() -> Path:
    """Return ``$SKFOLD_CACHE``, or else ``skfold`` in the user's cache folder."""
    return Path(os.environ.get("SKFOLD_CACHE") or user_cache_path("skfold", False)).expanduser()


def find_descriptor(path: PathLike) -> int | None:
    """Return the number of this process's open file that a name such as /dev/stdout means."""
    link = _descriptor_link(path)
    ours = ("/dev/fd", os.path.realpath("/proc/self"))
    return int(link.name) if link and any(map(link.is_relative_to, ours)) else None


def _descriptor_link(path: PathLike) -> Path | None:
    # One link at a time: resolving them all would pass through to the file behind it.
    path = Path(path)
    for _ in range(_MAX_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if re.fullmatch(r"(/dev|/proc/\d+(/task/\d+)?)/fd/\d+", str(path)):
            return path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: PathLike) -> bool:
    """Tell a pipe, a device or an open file, which are written to and never replaced."""
    return bool(_descriptor_link(path)) or (os.path.exists(path) and not os.path.isfile(path))


def beside(path: PathLike, suffix: str) -> Path:
    """Name a hidden file next to the one that ``path`` leads to."""
    folder, name = os.path.split(os.path.realpath(path))
    if len(os.fsencode(name)) > _MAX_NAME:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()
    return Path(folder, f".{name}.{suffix}")


class _Stream(io.FileIO):
    def seekable(self) -> bool:
        # Or zipfile would go back to mend its headers, which appending puts at the end.
        return False


@contextmanager
def replace_when_complete(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of ``path`` only if the block ends well."""
    if is_stream(path):
        number = find_descriptor(path)
        raw = _Stream(path, "a") if number is None else _Stream(number, "w", closefd=False)
        with io.BufferedWriter(raw) as stream:
            yield stream
        return
    path = Path(os.path.realpath(path))
    partial = beside(path, f"{uuid.uuid4().hex[:12]}.partial")
    mode = path.stat().st_mode & 0o600 if path.exists() else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if path.exists():
            _copy_access(path.stat(), partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _copy_access(old: os.stat_result, path: Path) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if path.stat().st_gid != old.st_gid:
        try:
            os.chown(path, -1, old.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # Those rights were another group's.
    path.chmod(mode)


def remove_partials(path: PathLike) -> None:
    """Remove what ``replace_when_complete`` left beside ``path`` when it was killed."""
    stem = beside(path, "")
    for partial in stem.parent.glob(f"{glob.escape(stem.name)}{'[0-9a-f]' * 12}.partial"):
        with suppress(OSError):
            partial.unlink()


@dataclass(frozen=True, slots=True, eq=False)
class StoredArray(ABC):
    """An array that is fetched when it is asked for."""

    shape: tuple[int, ...]

    @abstractmethod
    def load(self) -> np.ndarray:
        """Return the array, read-only."""
