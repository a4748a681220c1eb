"""Sensitivity to the first false positive on SCOP40, with no label used in training."""

import numpy as np
from sklearn.utils import gen_batches

from benchmarks._common import cached, is_even, make_parser, show
from skfold.datasets import fetch_scope
from skfold.metrics import sensitivity_to_first_fp
from skfold.ranking import list_scores
from skfold.recipes import make_protfold_dfg


def measure(args):
    data = fetch_scope(version="scop40")
    levels = [np.arange(len(data.data)), data.families, data.groups, data.target]
    codes = [np.unique(level, return_inverse=True)[1] for level in levels]
    sizes = np.array([np.bincount(code)[code] for code in codes])
    queries = np.flatnonzero((np.diff(sizes, axis=0) > 0).all(axis=0))
    model = make_protfold_dfg(model=args.model, device=args.device, n_jobs=args.n_jobs)
    model.set_params(esm__layers=args.layer or "auto", dfg__n_candidates=500)
    # Each domain is its own class, so no label can enter, and the weights are the prior's.
    model.fit([protein.sequence for protein in data.data], levels[0], dfg__groups=levels[0])
    results = {}
    for batch in gen_batches(len(queries), 1024):
        same = [code[queries[batch], None] == code for code in codes]
        for name, scores in list_scores(model, data.data[queries[batch]]).items():
            results.setdefault(name, []).extend(
                [
                    sensitivity_to_first_fp(hit, row, ignore=same[-1][i] & ~hit)
                    for hit in (same[k + 1][i] & ~same[k][i] for k in range(3))
                ]
                for i, row in enumerate(scores)
            )
    return results, ~is_even(data.target[queries])


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--layer", type=int, help="use this layer alone, which is quicker")
    args = parser.parse_args()
    results, odd = cached(lambda: measure(args), "scop40", args.model, args.layer)
    rows = [
        [name, *np.mean(values, axis=0).round(3), np.array(values)[odd, 2].mean().round(3)]
        for name, values in results.items()
    ]
    rows.append(["Foldseek, from structures", 0.861, 0.487, 0.106, ""])
    header = ["List", "Family", "Superfamily", "Fold", "Fold, odd folds"]
    show(f"{__doc__} {len(odd):,} queries, {args.model}", header, rows)


if __name__ == "__main__":
    main()
