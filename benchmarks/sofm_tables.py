"""SOFM-SDGSW's Tables 1 to 4, with one family held out at a time."""

from functools import cache, partial

import numpy as np
from sklearn.frozen import FrozenEstimator

from benchmarks import _homstrad
from benchmarks._common import all_pairs, cached, make_parser, percent, show
from skfold import recipes
from skfold.annotate import ESMAnnotator
from skfold.annotate._esm import FAST_MODEL
from skfold.datasets import fetch_scope, load_labelled
from skfold.feature_extraction import EmbeddingPooler
from skfold.metrics import evaluate_families
from skfold.model_selection import FamilyHoldout
from skfold.neural._substitution import check_pair

# Accuracy, precision, recall, ROC and ROC50 on SCOP 1.53, and on SCOP 1.67.
PUBLISHED = {
    "top": [(82, 83, 84, 0.821, 0.621), (80, 79, 80, 0.834, 0.774)],
    "sw": [(86, 85, 87, 0.921, 0.715), (84, 83, 84, 0.852, 0.783)],
    "smsw": [(89, 90, 91, 0.941, 0.787), (88, 88, 89, 0.913, 0.802)],
    "sdsw": [(92, 93, 94, 0.959, 0.806), (91, 92, 93, 0.928, 0.834)],
    "sdgsw": [(94, 95, 96, 0.970, 0.819), (93, 94, 95, 0.941, 0.846)],
}
SYSTEMS = ["embeddings", *PUBLISHED]


def load(args):
    """Return the proteins, their families and the splitter."""
    if args.data == "homstrad":
        proteins, families = zip(*_homstrad.msas(), strict=True)
        return list(proteins), np.array(families), FamilyHoldout(2, 2)
    if args.data == "7329":
        data = fetch_scope(version="7329")
    else:
        data = load_labelled(args.data, profiles=args.profiles)
    return list(data.data), data.families, FamilyHoldout()


def main():
    parser = make_parser(__doc__, FAST_MODEL)
    parser.add_argument("data", help="homstrad, 7329, or a FASTA file with SCOP labels")
    parser.add_argument("--profiles", help="a folder of MSAs for the FASTA file")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    args = parser.parse_args()
    proteins, families, cv = load(args)
    y = np.array([family.rpartition(".")[0] for family in families])
    workers = None if args.device == "cpu" else 6
    esm = partial(ESMAnnotator, args.model, device=args.device, n_jobs=workers)
    has_msas = proteins[0].msa is not None
    profiles = cache(lambda: esm(None, profile=True).fit_transform(proteins))

    def training_pairs():
        tested = {family.rpartition(".")[0] for family in cv.families(y, families)}
        pairs = [
            p
            for p, f in _homstrad.structure_pairs()
            if f.rpartition(".")[0] not in tested
        ]
        if has_msas:
            return (
                pairs  # Two rows of one MSA would share a profile, so they stay bare.
            )
        first, second, positions = zip(*map(check_pair, pairs), strict=True)
        sides = [
            esm(None, profile=True).fit_transform(side) for side in (first, second)
        ]
        return list(zip(*sides, positions, strict=True))

    def kernel_matrix(system):
        kernel = getattr(recipes, f"make_sofm_{system}")(n_jobs=args.n_jobs)["kernel"]
        if system == "sdgsw":
            chains = all_pairs(
                kernel.set_params(scoring="blosum62", method="mem"), proteins
            )
            return matrix("sdsw") + kernel.mem_weight * chains
        if system != "sw":
            scorer = kernel.scoring.set_params(pairs=training_pairs()).fit(proteins[:1])
            kernel.set_params(scoring=FrozenEstimator(scorer))
        return all_pairs(kernel, profiles(), 16)

    def matrix(system):
        return cached(
            partial(kernel_matrix, system), "kernel", args.data, args.model, system
        )

    def measure(system):
        svm = recipes.make_sofm_sw()["svm"]
        run = partial(
            evaluate_families, y=y, groups=families, cv=cv, n_jobs=args.n_jobs
        )
        if system == "embeddings":
            annotated = esm(pooled_only=True).fit_transform(proteins)
            return run(svm, EmbeddingPooler(standardize=False).fit_transform(annotated))
        if system == "top":
            recipe = recipes.make_sofm_top()
            return run(recipe[1:], recipe[0].fit_transform(profiles()))
        return run(svm, matrix(system), precomputed=True)

    rows = []
    for system in args.systems:
        result = cached(
            partial(measure, system), "families", args.data, args.model, system
        )
        ours = [
            percent(result[name].mean()) for name in ("accuracy", "precision", "recall")
        ]
        ours += [f"{result[name].mean():.3f}" for name in ("roc", "roc50")]
        theirs = [
            " [{}, {}]".format(*pair)
            for pair in zip(*PUBLISHED.get(system, []), strict=True)
        ]
        rows.append([system, *map(str.__add__, ours, theirs or [""] * 5)])
        print(*rows[-1], flush=True)
    title = f"{args.data}: means over {len(result.family)} families [published on SCOP 1.53, 1.67]"
    show(title, ["System", "Accuracy", "Precision", "Recall", "ROC", "ROC50"], rows)


if __name__ == "__main__":
    main()
