"""SCOPe remote folds: unseen superfamilies against all 1,257 folds, all refitted in each split."""

from functools import partial

import numpy as np

from benchmarks._common import cached, is_even, make_parser, show, with_interval
from skfold.datasets import fetch_scope
from skfold.metrics import evaluate
from skfold.model_selection import SuperfamilyKFold
from skfold.recipes import make_protfold_dfg
from skfold.similarity import FoldProjectionScorer


def main():
    args = make_parser(__doc__).parse_args()
    data = fetch_scope()
    # On the tuning queries a FoldEncoder trained here gets no weight, so it is left out.
    model = make_protfold_dfg(
        scoring=FoldProjectionScorer(), model=args.model, device=args.device, n_jobs=args.n_jobs
    )
    splits = [
        cached(
            partial(evaluate, model, data.data, data.target, cv=[split]), "remote", i, args.model
        )
        for i, split in enumerate(SuperfamilyKFold().split(data.data, data.target))
    ]
    queries = np.concatenate([split["fused"].queries for split in splits])
    groups, odd, rows = data.groups[queries], ~is_even(data.target[queries]), []
    for name in splits[0]:
        top1, top5 = (np.concatenate([split[name].hits[k] for split in splits]) for k in (1, 5))
        rows.append(
            [
                name,
                with_interval(top1, groups),
                with_interval(top5, groups),
                with_interval(top1[odd], groups[odd]),
            ]
        )
    show(
        f"{__doc__} {len(queries):,} queries.", ["List", "Top-1", "Top-5", "Top-1, odd folds"], rows
    )


if __name__ == "__main__":
    main()
