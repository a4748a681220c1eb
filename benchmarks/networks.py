"""ProtFold-DFG's five networks, trained on sequence-filtered SCOPe, on the LINDAHL halves."""

from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks._common import cached, percent, show, with_interval
from benchmarks._networks import NETWORKS, parse_args, scope_rows, settings, vectors
from skfold.datasets import fetch_lindahl, fetch_scope
from skfold.metrics import evaluate, top_k_accuracy
from skfold.ranking import FusionReranker, TemplateRanker, template_scores
from skfold.recipes import make_deepsvm_fold, make_protfold_dfg
from skfold.similarity import VectorSimilarity

# Top-1 of each system; all but DeepFR's is for an SVM on both inputs.
PUBLISHED = {"deepfr": 56.1, "deepsvm": 67.3, "motifcnn": 72.6}
WEIGHTS = (0, 0.1, 0.2, 0.4, 1)


def on_lindahl(args):
    data, cosine = fetch_lindahl(), VectorSimilarity("passthrough")
    ranker = TemplateRanker(cosine)
    svm = make_pipeline(cosine, make_deepsvm_fold()["svm"])

    def top1(estimator, name, n_epochs=None):
        points = vectors(name, args, n_epochs)[0]
        result = evaluate(estimator, points, data.target, groups=data.groups, cv=data.cv)
        return with_interval(result["fused"].hits[1], data.groups[result["fused"].queries])

    rows = []
    for name in NETWORKS:
        published = PUBLISHED[name.partition("_")[0]]
        rows.append([name, top1(ranker, name, 0), top1(ranker, name), top1(svm, name), published])
    return rows


def added_to_best_pipeline(args):
    """Add each network's list to make_protfold_dfg, on tuning queries of SCOPe."""
    scope, (train, queries) = fetch_scope(), scope_rows(args.per_superfamily)
    X, y = scope.data, scope.target
    best = make_protfold_dfg(model=args.model, device=args.device, n_jobs=args.n_jobs)
    base = template_scores(best.fit(X[train], y[train]), X[queries])
    rows = []
    for name in NETWORKS:
        _, templates, points = vectors(name, args)
        lists = np.hstack([base, points @ templates.T])
        rows.append([name])
        for weight in WEIGHTS:
            fusion = FusionReranker("precomputed", weights=[1 - weight, weight])
            # With given weights, fit reads only the shape and the labels.
            fusion.fit(np.zeros((len(train), 2 * len(train)), np.int8), y[train])
            scores = fusion.template_scores(lists)
            rows[-1].append(percent(top_k_accuracy(y[queries], scores, labels=y[train])))
    return rows


def main():
    args = parse_args(__doc__)
    train, queries = scope_rows(args.per_superfamily)
    header = ["Network", "Untrained", "Cosine", "SVM", "Published"]
    show(f"{__doc__} {len(train):,} training domains.", header, on_lindahl(args))
    compute = partial(added_to_best_pipeline, args)
    rows = cached(compute, "added_lists", args.model, *settings(args))
    title = f"Top-1 on {len(queries)} tuning queries, by the weight of the added list"
    show(title, ["List", *WEIGHTS], rows)


if __name__ == "__main__":
    main()
