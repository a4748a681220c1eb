"""The files and benchmarks that a command names."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from sklearn.utils import Bunch

from skfold.datasets import fetch_lindahl, fetch_scope, load_labelled

_BENCHMARKS = {"lindahl": fetch_lindahl, "scope": fetch_scope}


def load_data(args: Namespace, profiles: str | None = None) -> Bunch:
    """Fetch a benchmark by name, or load the user's file."""
    fetch = _BENCHMARKS.get(args.data.lower())
    if fetch is None:
        return load_labelled(args.data, args.labels, level=args.level, profiles=profiles)
    if args.labels or profiles:
        raise ValueError(f"--labels and --profiles go with a FASTA file, not with {args.data}.")
    return fetch(level=args.level)  # type: ignore[operator]


def check_output(output: str, *inputs: str | None) -> None:
    """Refuse, before any long work, an output that cannot be written or is an input."""
    path = Path(output)
    is_device = path.exists() and not path.is_file()
    if path.is_dir() or not os.access(path if is_device else path.absolute().parent, os.W_OK):
        raise ValueError(
            f"Cannot write {output}: it is a folder, or its folder is missing or read-only."
        )
    if path.is_file() and any(i and os.path.isfile(i) and path.samefile(i) for i in inputs):
        raise ValueError(f"The output {output} is also an input: choose another name.")
