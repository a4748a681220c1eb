"""ProtFold-DFG's five networks, each trained once on sequence-filtered SCOPe."""

from functools import cache

import numpy as np

from benchmarks._common import cached, lindahl_relatives, make_parser, tuning_mask
from skfold.annotate import ESMAnnotator
from skfold.annotate._esm import FAST_MODEL
from skfold.datasets import fetch_lindahl, fetch_scope
from skfold.neural import ConvLSTMNetwork, DeepFRNetwork, FoldEncoder, MotifNetwork

NETWORKS = {
    "deepfr": DeepFRNetwork(),
    "deepsvm_contacts": ConvLSTMNetwork("contacts"),
    "deepsvm_profile": ConvLSTMNetwork("profile"),
    "motifcnn_contacts": MotifNetwork("contacts"),
    "motifcnn_profile": MotifNetwork("profile"),
}


def parse_args(description):
    parser = make_parser(description)
    parser.add_argument("--contact-model", default=FAST_MODEL)
    parser.add_argument("--profile-model", default=FAST_MODEL)
    parser.add_argument(
        "--per-superfamily",
        type=int,
        help="train on so many domains of each, of at most 400 residues; by default on all",
    )
    return parser.parse_args()


def settings(args):
    """What a cached result of the networks depends on."""
    return args.contact_model, args.profile_model, args.per_superfamily


@cache
def scope_rows(per_superfamily):
    """Return the training rows, and tuning queries from superfamilies that those lack."""
    scope, rng = fetch_scope(), np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(~lindahl_relatives()[0]))
    if per_superfamily:
        rows = rows[[len(protein) <= 400 for protein in scope.data[rows]]]
        groups = scope.groups[rows]
        turns = [np.sum(groups[:i] == group) for i, group in enumerate(groups)]
        rows = rows[np.array(turns) < per_superfamily]
    tuning = rows[tuning_mask(scope)[rows]]
    held = []
    for fold in np.unique(scope.target[tuning]):
        names = np.unique(scope.groups[tuning[scope.target[tuning] == fold]])
        held.extend(rng.permutation(names)[1::2])
    is_query = np.isin(scope.groups[rows], held)
    return rows[~is_query], rows[is_query]


def annotate(source, proteins, args):
    model = args.contact_model if source == "contacts" else args.profile_model
    annotator = ESMAnnotator(model, None, device=args.device, **{source: True})
    return annotator.fit_transform(proteins)


def vectors(name, args, n_epochs=None):
    """Return one network's vectors of LINDAHL, of its training rows and of the queries."""

    def compute():
        scope, (train, queries) = fetch_scope(), scope_rows(args.per_superfamily)
        source = "profile" if name.endswith("profile") else "contacts"
        sets = [
            annotate(source, proteins, args)
            for proteins in (fetch_lindahl().data, scope.data[train], scope.data[queries])
        ]
        encoder = FoldEncoder(NETWORKS[name], n_epochs=n_epochs, device=args.device)
        encoder.fit(sets[1], scope.target[train])
        return [encoder.transform(proteins) for proteins in sets]

    return cached(compute, "network", name, *settings(args), n_epochs)
