"""The files and benchmarks that a command names."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn.utils import Bunch

from skfold.datasets import fetch_cath, fetch_deepsf, fetch_lindahl, fetch_scope, load_labelled


def _fetch_deepsf(level: str) -> Bunch:
    if level != "fold":
        raise ValueError(f"deepsf names only folds, so --level {level} does not apply.")
    return fetch_deepsf()


_BENCHMARKS = {
    "lindahl": fetch_lindahl,
    "scope": fetch_scope,
    "cath": fetch_cath,
    "deepsf": _fetch_deepsf,
}


def model_params(args: Namespace) -> dict[str, Any]:
    """Return the recogniser's parameters that the options about language models give."""
    params = {"model": args.esm, "search_model": args.search_esm, "device": args.device}
    params["dtype"] = args.dtype
    return {name: value for name, value in params.items() if value}


def load_data(args: Namespace, profiles: str | None = None) -> Bunch:
    """Fetch a benchmark by name, or load the user's file."""
    fetch = _BENCHMARKS.get(args.data.lower())
    columns = {name: getattr(args, name) for name in ("id_column", "label_column", "group_column")}
    if any(columns.values()) and not args.labels:
        raise ValueError("--id-column, --label-column and --group-column go with --labels.")
    if fetch is None:
        return load_labelled(args.data, args.labels, level=args.level, profiles=profiles, **columns)
    if args.labels or profiles:
        raise ValueError(f"--labels and --profiles go with a FASTA file, not with {args.data}.")
    return fetch(level=args.level)  # type: ignore[operator]
