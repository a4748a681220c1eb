"""How close each substitution score's alignments come to HOMSTRAD's structural ones."""

import numpy as np

from benchmarks._common import is_even, percent, show
from benchmarks._homstrad import structure_pairs
from skfold.metrics import confidence_interval
from skfold.neural import KNNScorer, TwinCNNScorer
from skfold.neural._substitution import check_pair
from skfold.similarity import AlignmentKernel


def f1(kernel, first, second, truth):
    found = kernel.align(first, second).pairs
    shared = set(map(tuple, found.tolist())) & set(map(tuple, truth.tolist()))
    return 2 * len(shared) / (len(found) + len(truth))


def main():
    pairs, families = zip(*structure_pairs(), strict=True)
    even = is_even(families)
    train = [pair for pair, keep in zip(pairs, even, strict=True) if keep]
    test = [check_pair(pair) for pair, keep in zip(pairs, ~even, strict=True) if keep]
    groups = [family.rpartition(".")[0] for family in np.array(families)[~even]]
    scorings = {
        "BLOSUM62": "blosum62",
        "kNN": KNNScorer(train),
        "CNN": TwinCNNScorer(train),
        "profile, not learned": "profile",
    }
    results = {}
    for name, scoring in scorings.items():
        kernel = AlignmentKernel(scoring).fit(["A"])
        results[name] = np.array([f1(kernel, *pair) for pair in test])
    rows = []
    for name, values in results.items():
        low, high = confidence_interval(values - results["BLOSUM62"], groups)
        rows.append([name, percent(values.mean()), f"{100 * low:+.1f} to {100 * high:+.1f}"])
    title = f"{__doc__} {len(train)} pairs of even folds train, {len(test)} of odd folds test."
    show(title, ["Score", "F1 of aligned pairs, %", "Gain, 95% interval"], rows)


if __name__ == "__main__":
    main()
