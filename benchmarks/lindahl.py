"""make_protfold_dfg on LINDAHL, under three protocols and three kinds of outside data."""

from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import Pipeline

from benchmarks._common import (
    all_pairs,
    cached,
    lindahl_relatives,
    make_parser,
    percent,
    show,
    with_interval,
)
from skfold.annotate import ESMAnnotator
from skfold.crossfit import freeze_if_fitted
from skfold.datasets import fetch_lindahl, fetch_scope
from skfold.metrics import evaluate
from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import LibraryEncoder
from skfold.recipes import make_protfold_dfg
from skfold.similarity import AlignmentKernel

SETTINGS = ("none", "superfamily-excluded", "sequence-filtered")


def make_reranker(setting, args):
    """Return the recipe's reranker, with its parts trained on the outside data."""

    def train():
        scope, (by_sequence, by_superfamily, _) = fetch_scope(), lindahl_relatives()
        keep = ~by_sequence if setting == "sequence-filtered" else ~(by_sequence | by_superfamily)
        X = ESMAnnotator(args.model, device=args.device).fit_transform(scope.data[keep])
        return LibraryEncoder().fit(X, scope.target[keep])

    encoder, scorer = None, "embedding"
    if setting != "none":
        encoder = cached(train, "library", setting, args.model).set_params(n_jobs=args.n_jobs)
        scorer = encoder.ranker_.named_lists_.alignment.scorer_
    options = {"second_model": args.second_model, "device": args.device, "n_jobs": args.n_jobs}
    return make_protfold_dfg(encoder, scoring=scorer, **options)["dfg"]


def score_once(similarity, X, never_queries, n_jobs):
    """Return a list's scores of all pairs. What needs no label is fitted on non-queries."""
    similarity = clone(similarity)
    if isinstance(similarity, Pipeline):
        X, similarity = np.array(similarity[:-1].fit_transform(X)), similarity[-1]
    if not isinstance(similarity, AlignmentKernel):
        return cosine_similarity(similarity.vectorizer.fit(X[never_queries], None).transform(X))
    scorer = clone(similarity).fit(X[never_queries]).scorer_
    return all_pairs(similarity.set_params(scoring=freeze_if_fitted(scorer), n_jobs=n_jobs), X)


def hits_of(results, names):
    hits = [np.array([result.hits[1], result.hits[5]]) for result in results.values()]
    return dict(zip([*names, "mean", "fused"], hits, strict=True)), results["fused"].queries


def measure(setting, args):
    data = fetch_lindahl(subset="all")
    y, groups, queries = data.target, data.groups, np.sort(np.concatenate(data.cv[0]))
    X = np.array(ESMAnnotator(args.model, device=args.device).fit_transform(data.data))
    dfg = make_reranker(setting, args)
    halves = evaluate(dfg, X, y, cv=data.cv)
    others = np.delete(np.arange(len(X)), queries)
    matrices = [
        cached(
            partial(score_once, similarity, X, others, args.n_jobs),
            "matrix",
            name,
            *([args.second_model] if name == "second" else [setting, args.model]),
        )
        for name, similarity in dfg.rankers
    ]
    shuffled = [
        (queries[train], queries[test])
        for seed in range(10)
        for train, test in SuperfamilyKFold(2, True, seed).split(
            queries, y[queries], groups[queries]
        )
    ]
    one_out = [
        (np.flatnonzero(groups != g), queries[groups[queries] == g])
        for g in np.unique(groups[queries])
    ]
    noise = list(np.random.default_rng(0).normal(size=(2, len(X), len(X))))

    prior = {f"list{i}": dfg.prior[name] for i, (name, _) in enumerate(dfg.rankers)}

    def run(matrices, cv, prior=prior):
        model = clone(dfg).set_params(rankers="precomputed", prior=prior, n_jobs=None)
        names = [*dict(dfg.rankers), "noise1", "noise2"][: len(matrices)]
        return hits_of(evaluate(model, np.hstack(matrices), y, groups=groups, cv=cv), names)

    return {
        "halves": hits_of(halves, dict(dfg.rankers)),
        "ten splits": run(matrices, shuffled),
        "all against all": run(matrices, one_out),
        "noise": run(matrices + noise, shuffled),
        "no prior": run(matrices, shuffled, None),
        "no prior, noise": run(matrices + noise, shuffled, None),
    }


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    parser.add_argument("--second-model", help="another ESM-2, aligned as one more list")
    args = parser.parse_args()
    data, tested = fetch_lindahl(subset="all"), fetch_lindahl()
    lost = [protein.id for protein in tested.data[lindahl_relatives()[2]]]
    is_found = np.array([protein.id not in lost for protein in data.data])
    protocols, rows, checks = ("halves", "ten splits", "all against all"), [], []
    for setting in args.settings:
        key = "lindahl", setting, args.model, args.second_model
        results = cached(partial(measure, setting, args), *key)
        for name in results["halves"][0]:
            rows.append([setting, "DFG" if name == "fused" else name])
            for hits, queries in (results[protocol] for protocol in protocols):
                rows[-1] += [with_interval(row, data.groups[queries]) for row in hits[name]]
        (hits, queries) = results["halves"]
        ten = results["ten splits"][0]
        noisy = results["noise"][0]
        best = max(row[0].mean() for name, row in ten.items() if name not in ("mean", "fused"))
        values = (
            best,
            ten["fused"][0],
            noisy["fused"][0],
            results["no prior"][0]["fused"][0],
            results["no prior, noise"][0]["fused"][0],
            noisy["mean"][0],
            hits["fused"][0][is_found[queries]],
        )
        checks.append([setting, *(percent(value.mean()) for value in values)])
    show(
        __doc__,
        ["Outside data", "List", *(f"{p}, top-{k}" for p in protocols for k in (1, 5))],
        rows,
    )
    header = [
        "Outside data",
        "Best list",
        "DFG",
        "DFG with noise",
        "DFG, no prior",
        "The same with noise",
        "Mean with noise",
        "Halves, found only",
    ]
    show("Top-1 over the ten splits; and on the halves, less the queries below", header, checks)
    print(f"\nTheir superfamily finds no SCOPe domain: {', '.join(lost)}")


if __name__ == "__main__":
    main()
