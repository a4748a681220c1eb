"""ProtFold-DFG's Tables 1 to 5 and Fold-LTR-TCP's comparison, on the LINDAHL halves."""

from functools import partial

import numpy as np
from sklearn.base import clone

from benchmarks._common import cached, make_parser, show, with_interval
from benchmarks.networks import NETWORKS, annotated, lindahl_vectors
from skfold.annotate._esm import FAST_MODEL
from skfold.datasets import fetch_lindahl
from skfold.feature_extraction import CompositionVectorizer
from skfold.metrics import evaluate
from skfold.ranking import (
    DFGPageRankReranker,
    FusionReranker,
    TriadicClosureReranker,
    template_scores,
)
from skfold.recipes import make_fold_ltr_tcp
from skfold.similarity import VectorSimilarity

SVM, MOTIF = (
    ["deepsvm_contacts", "deepsvm_profile"],
    ["motifcnn_contacts", "motifcnn_profile"],
)
FIVE = [*SVM, *MOTIF, "ltr"]
ROWS = [  # table, what differs from the paper's system, lists, options, published top-1
    (1, "DeepSVM, LTR", [*SVM, "ltr"], {}, 77.88),
    (1, "MotifCNN, LTR", [*MOTIF, "ltr"], {}, 78.82),
    (1, "DeepFR, LTR", ["deepfr", "ltr"], {}, 71.03),
    (1, "DeepSVM, DeepFR, LTR", [*SVM, "deepfr", "ltr"], {}, 76.65),
    (1, "MotifCNN, DeepFR, LTR", [*MOTIF, "deepfr", "ltr"], {}, 76.65),
    (1, "all six", [*FIVE, "deepfr"], {}, 80.69),
    ("1-5", "the paper's five lists", FIVE, {}, 81.93),
    (2, "no closure", FIVE, {"closure": "none"}, 54.20),
    (
        3,
        "out-degree, mean start",
        FIVE,
        {"edges": "out_degree", "start": "mean"},
        80.06,
    ),
    (3, "out-degree", FIVE, {"edges": "out_degree"}, 7.47),
    (3, "mean start", FIVE, {"start": "mean"}, 81.93),
    (4, "HITS", FIVE, {"link": "hits"}, 80.37),
    (4, "TCP", FIVE, {"link": "tcp"}, 79.43),
    ("", "per-list closure", FIVE, {"closure": "per_list"}, ""),
]


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--profile-model", default=FAST_MODEL)
    args, data = parser.parse_args(), fetch_lindahl()
    y, groups = data.target, data.groups[np.concatenate([test for _, test in data.cv])]
    recipe = make_fold_ltr_tcp(model=args.model, device=args.device, n_jobs=args.n_jobs)
    X = np.array(
        recipe["esm"].fit_transform(
            annotated(fetch_lindahl, args.profile_model, args.device)
        )
    )
    vectors = {
        name: lindahl_vectors(name, args.profile_model, args.device)
        for name in NETWORKS
    }

    def fit_ltr(train, test):
        tcp = clone(recipe["tcp"]).fit(X[train], y[train])
        links = [
            tcp.set_params(link=link).predict(X[test])
            for link in ("tcp", "pagerank", "hits")
        ]
        return template_scores(tcp.named_lists_.ltr, X[test]), links

    ltr = [
        cached(partial(fit_ltr, *s), "ltr", i, args.model, args.profile_model)
        for i, s in enumerate(data.cv)
    ]

    def top1(reranker, names):
        hits = []
        for (train, test), (scores, _) in zip(data.cv, ltr, strict=True):
            lists = np.hstack(
                [
                    scores if n == "ltr" else vectors[n][test] @ vectors[n][train].T
                    for n in names
                ]
            )
            # With equal weights, fit reads only the shape and the labels.
            reranker.fit(np.zeros((len(train), lists.shape[1])), y[train])
            hits.append(reranker.predict(lists) == y[test])
        return with_interval(np.concatenate(hits), groups)

    dfg = partial(DFGPageRankReranker, "precomputed", closure="merged", weights=None)
    rows = [
        [table, name, top1(dfg(**options), lists), theirs]
        for table, name, lists, options, theirs in ROWS
    ]
    rows.append(["", "plain mean", top1(FusionReranker("precomputed"), FIVE), ""])
    show(
        "ProtFold-DFG; sequence-filtered",
        ["Table", "System", "Top-1", "Published"],
        rows,
    )

    truth = np.concatenate([y[test] for _, test in data.cv])
    predicted = np.hstack([links for _, links in ltr])
    rows = [
        [
            "LTR",
            top1(FusionReranker("precomputed"), ["ltr"]),
            *(with_interval(p == truth, groups) for p in predicted),
        ]
    ]
    composition = CompositionVectorizer(2, "profile").fit_transform(X)
    networks = [
        ("DeepFR", "cosine", vectors["deepfr"]),
        *((m, m, composition) for m in ("cosine", "correlation", "gaussian")),
    ]
    for name, metric, points in networks:
        rows.append([name])
        for options in ({"weight": 0}, {}, {"link": "pagerank"}, {"link": "hits"}):
            model = TriadicClosureReranker(
                [(name, VectorSimilarity("passthrough", metric))], **options
            )
            result = evaluate(model, points, y, groups=data.groups, cv=data.cv)["fused"]
            rows[-1].append(with_interval(result.hits[1], groups))
    show(
        "Fold-LTR-TCP, published 73.2 for LTR with TCP",
        ["Network", "Alone", "TCP", "PageRank", "HITS"],
        rows,
    )


if __name__ == "__main__":
    main()
