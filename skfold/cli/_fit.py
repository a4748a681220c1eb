"""``skfold fit``."""

from __future__ import annotations

import sys
import warnings
from argparse import Namespace

import numpy as np

from skfold import FoldRecognizer
from skfold.cli._data import load_data, model_params
from skfold.cli._messages import cache_note, if_interrupted
from skfold.cli._outputs import check_outputs, is_file, writing
from skfold.datasets import fetch_cath_names, fetch_scope_names
from skfold.utils import remove_partials, some


def run(args: Namespace) -> None:
    """Build a library and save it."""
    check_outputs({"-o": args.output}, [args.data, args.labels, args.esm, args.search_esm])
    data = load_data(args)
    # Shown before the long work, since a wrong column of a table is easy to miss.
    print(f"Labels: {some(np.unique(data.target).tolist())}", file=sys.stderr)
    recognizer = FoldRecognizer(**model_params(args), n_jobs=args.n_jobs)
    with if_interrupted(lambda: cache_note(bool(recognizer.cache))):
        with if_interrupted(lambda: "no library was saved"):
            recognizer.fit(data.data, data.target, names=_names(args.data))
        if is_file(args.output):
            remove_partials(args.output)
        with writing(args.output):
            recognizer.save("/dev/stdout" if args.output == "-" else args.output)
    summary = f"{len(data.data):,} templates of {len(recognizer.classes_):,} labels"
    print(f"Saved {summary} to {args.output}", file=sys.stderr)


def _names(data: str) -> dict[str, str] | None:
    """Return SCOPe's or CATH's names for its own labels. Their absence never stops a run."""
    fetch = {"scope": fetch_scope_names, "cath": fetch_cath_names}.get(data.lower())
    try:
        return fetch() if fetch else None
    except (OSError, ValueError) as error:
        warnings.warn(f"The library will have no names. {error}", stacklevel=1)
        return None
