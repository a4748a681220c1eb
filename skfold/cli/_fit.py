"""``skfold fit``."""

from __future__ import annotations

import sys
from argparse import Namespace

import numpy as np

from skfold import FoldRecognizer
from skfold.annotate import DEFAULT_MODEL
from skfold.cli._data import check_output, load_data
from skfold.utils import some


def run(args: Namespace) -> None:
    """Build a library and save it."""
    check_output(args.output, args.data, args.labels)
    data = load_data(args)
    # Shown before the long work, since a wrong column of a table is easy to miss.
    print(f"Labels: {some(np.unique(data.target).tolist())}", file=sys.stderr)
    recognizer = FoldRecognizer(args.esm or DEFAULT_MODEL, device=args.device, n_jobs=args.n_jobs)
    recognizer.fit(data.data, data.target).save(args.output)
    summary = f"{len(data.data):,} templates of {len(recognizer.classes_):,} labels"
    print(f"Saved {summary} to {args.output}", file=sys.stderr)
