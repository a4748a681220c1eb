"""SOFM-SDGSW's Tables 1 to 4, with one family held out at a time."""

from functools import partial

import numpy as np
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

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


class Experiment:
    """One data set, with what its systems share."""

    def __init__(self, args):
        self.args, self.cv = args, FamilyHoldout()
        if args.data == "homstrad":
            proteins, families = zip(*_homstrad.msas(), strict=True)
            self.cv = FamilyHoldout(2, 2)
        else:
            data = (
                fetch_scope(version="7329")
                if args.data == "7329"
                else load_labelled(args.data, profiles=args.profiles)
            )
            proteins, families = data.data, data.families
        self.proteins, self.families = list(proteins), np.array(families)
        self.y = np.array([superfamily(family) for family in families])
        self.tested = {superfamily(f) for f in self.cv.families(self.y, self.families)}
        self.has_msas = proteins[0].msa is not None

    def cached(self, compute, kind, system):
        args = self.args
        key = args.data, args.model, args.profile_model, args.few_templates
        return cached(partial(compute, system), kind, system, *key)

    def with_profiles(self, proteins):
        if self.has_msas or self.args.profile_model == "none":
            return list(proteins)
        model, device = self.args.profile_model, self.args.device
        return ESMAnnotator(model, None, profile=True, device=device).fit_transform(proteins)

    def training_pairs(self):
        """HOMSTRAD's structure rows, from no superfamily that is tested."""
        pairs = _homstrad.structure_pairs()
        pairs = [pair for pair, f in pairs if superfamily(f) not in self.tested]
        first, second, positions = zip(*map(check_pair, pairs), strict=True)
        # Beside real MSAs they stay bare: two rows of one MSA would share a profile.
        return list(
            zip(self.with_profiles(first), self.with_profiles(second), positions, strict=True)
        )

    def scores(self, kernel):
        """Score all pairs. A column that is not among the templates stays zero."""
        proteins = self.with_profiles(self.proteins)
        if not self.args.few_templates:
            return all_pairs(kernel, proteins, 16)
        first = np.unique(self.families, return_index=True)[1]
        columns = first[np.isin(self.y[first], list(self.tested))]
        scores = np.zeros((len(proteins),) * 2, np.float32)
        scores[:, columns] = kernel.fit([proteins[i] for i in columns]).transform(proteins)
        return scores

    def kernel_matrix(self, system):
        recipe = getattr(recipes, f"make_sofm_{system}")(n_jobs=self.args.n_jobs)
        kernel = recipe["kernel"]
        if system == "sdgsw":
            chains = self.scores(kernel.set_params(scoring="blosum62", method="mem"))
            local = self.cached(self.kernel_matrix, "kernel", "sdsw")
            return local + kernel.mem_weight * chains
        if system != "sw":
            scorer = kernel.scoring.set_params(pairs=self.training_pairs())
            kernel.set_params(scoring=FrozenEstimator(scorer.fit(self.proteins[:1])))
        return self.scores(kernel)

    def measure(self, system):
        args, svm = self.args, recipes.make_sofm_sw()["svm"]
        options = {"groups": self.families, "cv": self.cv, "n_jobs": args.n_jobs}
        if system == "embeddings":
            esm = ESMAnnotator(args.model, pooled_only=True, device=args.device)
            pooler = EmbeddingPooler(standardize=False)
            vectors = pooler.fit_transform(esm.fit_transform(self.proteins))
            return evaluate_families(svm, vectors, self.y, **options)
        if system == "top":
            recipe = recipes.make_sofm_top()
            counts = recipe[0].fit_transform(self.with_profiles(self.proteins))
            return evaluate_families(recipe[1:], counts, self.y, **options)
        scores = self.cached(self.kernel_matrix, "kernel", system)
        svm = make_pipeline(VarianceThreshold(), svm)
        return evaluate_families(svm, scores, self.y, precomputed=True, **options)


def superfamily(family):
    return family.rpartition(".")[0]


def main():
    parser = make_parser(__doc__, FAST_MODEL)
    parser.add_argument("data", help="homstrad, 7329, or a FASTA file with SCOP labels")
    parser.add_argument("--profiles", help="a folder of MSAs for the FASTA file")
    parser.add_argument(
        "--profile-model",
        default=FAST_MODEL,
        help="predicts profiles where there are no MSAs; 'none' takes BLOSUM62's rows",
    )
    parser.add_argument(
        "--few-templates",
        action="store_true",
        help="align only with one protein of each family in the tested superfamilies",
    )
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    args = parser.parse_args()
    experiment, rows = Experiment(args), []
    for system in args.systems:
        result = experiment.cached(experiment.measure, "families", system)
        cells = [percent(result[k].mean()) for k in ("accuracy", "precision", "recall")]
        cells += [f"{result[k].mean():.3f}" for k in ("roc", "roc50")]
        if system in PUBLISHED:
            triples = zip(cells, *PUBLISHED[system], strict=True)
            cells = [f"{ours} [{old}, {new}]" for ours, old, new in triples]
        rows.append([system, *cells])
    title = f"{args.data}: means over {len(result.family)} families [published on SCOP 1.53, 1.67]"
    show(title, ["System", "Accuracy", "Precision", "Recall", "ROC", "ROC50"], rows)


if __name__ == "__main__":
    main()
