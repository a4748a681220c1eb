"""ProtFold-DFG's five networks, trained on sequence-filtered SCOPe, on the LINDAHL halves."""

from functools import cache, partial

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks._common import (
    cached,
    lindahl_relatives,
    make_parser,
    percent,
    show,
    tuning_mask,
)
from skfold.annotate import ESMAnnotator
from skfold.annotate._esm import FAST_MODEL
from skfold.datasets import fetch_lindahl, fetch_scope
from skfold.metrics import evaluate, top_k_accuracy
from skfold.model_selection import SuperfamilyKFold
from skfold.neural import ConvLSTMNetwork, DeepFRNetwork, FoldEncoder, MotifNetwork
from skfold.ranking import FusionReranker, TemplateRanker, template_scores
from skfold.recipes import make_deepsvm_fold, make_protfold_dfg
from skfold.similarity import VectorSimilarity

# With the published top-1, which is for an SVM on both inputs except in DeepFR.
NETWORKS = {
    "deepfr": (DeepFRNetwork(), 56.1),
    "deepsvm_contacts": (ConvLSTMNetwork("contacts"), 67.3),
    "deepsvm_profile": (ConvLSTMNetwork("profile"), 67.3),
    "motifcnn_contacts": (MotifNetwork("contacts"), 72.6),
    "motifcnn_profile": (MotifNetwork("profile"), 72.6),
}


@cache
def annotated(fetch, model, device):
    # A GPU is fed faster by several processes.
    options = {
        "device": device,
        "dtype": "float32",
        "n_jobs": None if device == "cpu" else 6,
    }
    annotator = ESMAnnotator(model, profile=True, contacts=True, **options)
    return np.array(annotator.fit_transform(fetch().data))


def lindahl_vectors(name, model, device, n_epochs=None):
    """Return the vectors of LINDAHL's 321 domains under one network."""

    def compute():
        keep = ~lindahl_relatives()[0]
        encoder = FoldEncoder(NETWORKS[name][0], n_epochs=n_epochs, device=device)
        encoder.fit(
            annotated(fetch_scope, model, device)[keep], fetch_scope().target[keep]
        )
        return encoder.transform(annotated(fetch_lindahl, model, device))

    return cached(compute, "network", name, model, n_epochs)


def added_to_best_pipeline(args):
    """Add each list to make_protfold_dfg, on the tuning queries of one SCOPe split."""
    scope, X = fetch_scope(), annotated(fetch_scope, args.model, args.device)
    train, test = next(SuperfamilyKFold().split(X, scope.target))
    test, y = test[tuning_mask(scope)[test]], scope.target
    best = make_protfold_dfg(FoldEncoder(device=args.device), n_jobs=args.n_jobs)["dfg"]
    base = template_scores(best.fit(X[train], y[train]), X[test])
    rows = []
    for name, (network, _) in NETWORKS.items():
        cosine = VectorSimilarity(FoldEncoder(network, device=args.device))
        lists = np.hstack([base, cosine.fit(X[train], y[train]).transform(X[test])])
        rows.append([name])
        for weight in (0, 0.1, 0.2, 0.4, 1):
            # With given weights, fit reads only the shape and the labels.
            fusion = FusionReranker("precomputed", weights=[1 - weight, weight])
            fusion.fit(np.zeros((len(train), 2 * len(train)), np.int8), y[train])
            scores = fusion.template_scores(lists)
            rows[-1].append(percent(top_k_accuracy(y[test], scores, labels=y[train])))
    return len(test), rows


def main():
    args = make_parser(__doc__, FAST_MODEL).parse_args()
    data, cosine = fetch_lindahl(), VectorSimilarity("passthrough")

    def top1(estimator, vectors):
        result = evaluate(
            estimator, vectors, data.target, groups=data.groups, cv=data.cv
        )
        return percent(result["fused"].accuracy[1], result["fused"].interval[1])

    rows = []
    for name, (_, published) in NETWORKS.items():
        vectors = partial(lindahl_vectors, name, args.model, args.device)
        svm = make_pipeline(cosine, make_deepsvm_fold()["svm"])
        ranker = TemplateRanker(cosine)
        rows.append(
            [
                name,
                top1(ranker, vectors(0)),
                top1(ranker, vectors()),
                top1(svm, vectors()),
                published,
            ]
        )
    show(__doc__, ["Network", "Untrained", "Cosine", "SVM", "Published"], rows)
    n, rows = cached(partial(added_to_best_pipeline, args), "added_lists", args.model)
    title = f"Top-1 on {n} tuning queries, by the weight of the added list"
    show(title, ["List", 0, 0.1, 0.2, 0.4, 1], rows)


if __name__ == "__main__":
    main()
