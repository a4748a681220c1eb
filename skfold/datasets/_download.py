"""Checked downloads into the data folder."""

from __future__ import annotations

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from skfold.datasets._sources import SOURCES
from skfold.utils import PathLike, cache_home, replace_when_complete


def fetch_file(name: str, data_home: PathLike | None) -> Path:
    """Return the path of a public file, downloading it first if it is not there."""
    url, sha256 = SOURCES[name]
    home = data_home or os.environ.get("SKFOLD_DATA") or cache_home() / "data"
    path = Path(home).expanduser() / name
    if path.exists():
        if sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
            raise ValueError(f"{path} fails its checksum. Delete it to download it anew.")
        return path
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except HTTPException as error:
        raise ValueError(f"The download of {url} was cut short: {error!r}.") from error
    except OSError as error:
        raise OSError(
            f"Could not download {url}: {error}. Put a copy at {path}, "
            "or set SKFOLD_DATA to a folder that has it."
        ) from error
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise ValueError(f"The download of {url} fails its SHA-256 checksum.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replace_when_complete(path) as file:
        file.write(content)
    return path
