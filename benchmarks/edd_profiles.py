"""What EDD's PSI-BLAST profiles add over bare sequences, on unseen superfamilies."""

import csv
import tarfile
import tempfile

import numpy as np

from benchmarks._common import cached, data_folder, is_even, percent, show
from skfold.io import read_profile
from skfold.metrics import evaluate
from skfold.ranking import FusionReranker
from skfold.similarity import AlignmentKernel, VectorSimilarity


def load():
    with (data_folder("profiles") / "edd_labels.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(data_folder("profiles") / "edd_pssm.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        proteins = [read_profile(f"{folder}/{row['file']}") for row in rows]
    return proteins, *(np.array([row["sccs"].rsplit(".", n)[0] for row in rows]) for n in (2, 1))


def main():
    proteins, y, groups = cached(load, "edd")
    rows = []
    for name, X, scoring in [
        ("sequences", map(str, proteins), "blosum62"),
        ("profiles", proteins, "profile"),
    ]:
        lists = [("top", VectorSimilarity()), ("alignment", AlignmentKernel(scoring, "sw"))]
        model = FusionReranker(lists, n_candidates=None, n_jobs=-1)
        results = cached(lambda m=model, X=X: evaluate(m, list(X), y, groups=groups), "edd", name)
        for part, _ in lists:
            r = results[part]
            odd = r.hits[1][~is_even(y[r.queries])].mean()
            rows.append(
                [part, name, *(percent(r.accuracy[k], r.interval[k]) for k in (1, 5)), percent(odd)]
            )
    title = f"{__doc__} {len(r.queries):,} queries, no outside training data."
    show(title, ["Ranker", "Input", "Top-1", "Top-5", "Top-1, odd folds"], sorted(rows))


if __name__ == "__main__":
    main()
