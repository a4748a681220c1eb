"""``skfold fit``."""

from __future__ import annotations

import sys
from argparse import Namespace

from skfold import FoldRecognizer
from skfold.annotate._esm import DEFAULT_MODEL
from skfold.cli._data import check_output, load_data


def run(args: Namespace) -> None:
    """Build a library and save it."""
    check_output(args.output, args.data, args.labels)
    data = load_data(args)
    recognizer = FoldRecognizer(args.esm or DEFAULT_MODEL, device=args.device, n_jobs=args.n_jobs)
    recognizer.fit(data.data, data.target).save(args.output)
    summary = f"{len(data.data):,} templates of {len(recognizer.classes_):,} labels"
    print(f"Saved {summary} to {args.output}", file=sys.stderr)
