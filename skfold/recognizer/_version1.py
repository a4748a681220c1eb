"""Opening a file of format version 1, whose state was one flat set of arrays.

Every setting that such a file relied on is spelled out here, so that no later default
can change its answers.
"""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skfold.feature_extraction import EmbeddingPooler, MomentPooler
from skfold.neural import FoldEncoder, PooledNetwork
from skfold.protein import digest, encode
from skfold.ranking import make_embedding_reranker
from skfold.recognizer._calibration import Calibrator
from skfold.recognizer._classifier import DomainClassifier
from skfold.recognizer._segments import Segmenter
from skfold.similarity import EmbeddingScorer
from skfold.utils import Arrays

ARRAYS = frozenset(
    """
    folds groups group_folds summary_centres summary_axes summary_mean summary_scale
    hidden_weight hidden_bias output_weight output_bias fold_prototypes group_weight group_bias
    group_prototypes segment_weight segment_bias segment_prototypes decoy confidence shares
    residue_centres residue_axes fusion template_ids template_groups template_bounds
    template_letters template_residues template_vectors
    """.split()  # noqa: SIM905
)
# The file names only a model's revision. These are the digests of the published ones' weights.
_DIGESTS = {
    "c731040fcd8d73dceaa04b0a8e6329b345b0f5df": (  # 8M
        "a130b0a50f9465a31bf1d140209d8da3f17bfc4123eeee88834aac63b980aed5"
    ),
    "6fbf070e65b0b7291e7bbcd451118c216cff79d8": (  # 35M
        "b3f8af38a4cb3d097e49f12f110d44bae3279e4538d766ed046e764eec8e3dfd"
    ),
    "a695f6045e2e32885fa60af20c13cb35398ce30c": (  # 150M
        "0ccc5f2a6be4b074d5a1f91f851ab035fdbf271b9af2603ef6c9a9ab74605d0a"
    ),
    "08e4846e537177426273712802403f7ba8261b6c": (  # 650M
        "0766391540d80bff4be0c10d61c754a8755711975f5dbd2e7b9ffb1bbc1132cd"
    ),
}


def migrate(header: dict[str, Any], a: Arrays) -> Bunch:
    """Return the state that a version 2 file of the same recogniser would hold."""
    pooler = MomentPooler(n_components=128, n_waves=6, n_covaried=48).restore(
        centres_=a["summary_centres"],
        projection_=a["summary_axes"],
        mean_=a["summary_mean"],
        scale_=a["summary_scale"],
    )
    fold_encoder = _encoder(a, pooler, "fold", "hidden", "output")
    ranker = _ranker(a, pooler, fold_encoder) if "template_groups" in a else None
    classifier = DomainClassifier(ranker is not None).restore(
        classes_=a["folds"],
        groups_=a["groups"],
        group_classes_=a["group_folds"],
        fold_encoder_=fold_encoder,
        group_encoder_=_encoder(a, pooler, "group", "group"),
        ranker_=ranker,
        template_ids_=a.get("template_ids"),
        decoy_=a["decoy"],
        training_digests_=ranker and ranker.training_digests_,
    )
    revision = header["revision"]
    model = Bunch(name=header["model"], revision=revision, digest=_DIGESTS.get(revision))
    model.layers, model.pooled_layers = (0.6, 0.83), (0.43, 0.6, 0.73, 0.83)
    return Bunch(
        params={"threshold": header.get("threshold", 0.8), "dtype": "float32"},
        models=[model],
        classifiers=[classifier],
        finder=Segmenter().restore(
            weight_=a["segment_weight"],
            bias_=a["segment_bias"],
            prototypes_=a["segment_prototypes"],
        ),
        calibrators=Bunch(domains=[_calibrator(a, ranker is not None)]),
        names={},
    )


def _encoder(a: Arrays, pooler: MomentPooler, level: str, *layers: str) -> FoldEncoder:
    weights = [a[f"{layer}_{part}"] for layer in layers for part in ("weight", "bias")]
    n_hidden = len(weights[0]) if len(layers) > 1 else 0
    return FoldEncoder(PooledNetwork(n_hidden), len(weights[-1])).restore(
        network_=PooledNetwork(n_hidden).restore(pooler_=pooler),
        weights_=weights,
        classes_=a["folds"] if level == "fold" else np.arange(len(a["groups"])),
        prototypes_=a[f"{level}_prototypes"],
        training_digests_=None,
    )


def _ranker(a: Arrays, pooler: MomentPooler, encoder: FoldEncoder) -> Any:
    width, bounds, letters = pooler.n_pooled_, a["template_bounds"], a["template_letters"].tobytes()
    means = EmbeddingPooler().restore(mean_=pooler.mean_[:width], scale_=pooler.scale_[:width])
    scorer = EmbeddingScorer(n_components=128, mean_share=0.5, shift=0.0).restore(
        centres_=a["residue_centres"], projection_=a["residue_axes"]
    )
    *weights, temperature = a["fusion"].tolist()
    settings: dict[str, Any] = {"closure": "per_list", "edges": "kl", "link": "pagerank"}
    settings |= {"weights": weights, "temperature": temperature, "n_candidates": 400}
    ranker = make_embedding_reranker(encoder, scoring=scorer, pooler=means, **settings)
    lists = {name: type(item)(**item.get_params(deep=False)) for name, item in ranker.rankers}
    lists["pooled"].restore(vectorizer_=means, vectors_=a["template_vectors"][:, :width])
    lists["encoder"].restore(vectorizer_=encoder, vectors_=a["template_vectors"][:, width:])
    lists["alignment"].set_params(method="sw", gap_open=0.25, gap_extend=0.02).restore(
        scorer_=scorer,
        columns_=a["template_residues"],
        bounds_=bounds,
        letters_=encode(letters.decode()),
    )
    return ranker.restore(
        named_lists_=lists,
        template_labels_=a["folds"][a["group_folds"][a["template_groups"]]],
        template_keys_=digest(letters[start:stop] for start, stop in pairwise(bounds)),
        template_groups_=a["template_groups"],
        weights_=np.array(weights),
        temperature_=temperature,
    )


def _calibrator(a: Arrays, has_templates: bool) -> Calibrator:
    views = ["fused", "pooled", "alignment"] * has_templates + ["prototypes", "groups", "folds"]
    names = ["length", "decoy", "n_groups", *(v + end for v in views for end in ("", "_margin"))]
    names += ["log_alignment"] * has_templates + ["intercept"]
    ceiling, sharpness, share = a["shares"].tolist()
    return Calibrator({views[0]: 1.0}).restore(
        coefficients_=dict(zip(names, a["confidence"].tolist(), strict=True)),
        group_coefficients_=None,
        kinship_coefficients_=None,
        ceiling_=ceiling,
        sharpness_=sharpness,
        share_=share,
    )
