"""Building a library from labelled proteins."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skfold.align import Packed
from skfold.feature_extraction import EmbeddingPooler, MomentPooler
from skfold.neural import FoldEncoder, PooledNetwork
from skfold.protein import Protein, residues
from skfold.ranking import learn_fusion
from skfold.recognizer._calibration import (
    DECOY,
    NEW_LABEL,
    Outcome,
    calibrate,
    hold_out,
    thin_groups,
)
from skfold.recognizer._library import LISTS, N_CANDIDATES, SCORING, SUMMARY, Arrays, Library
from skfold.similarity import EmbeddingScorer, FoldProjectionScorer
from skfold.utils import mean_and_scale, standardize, unit_rows

# Fewer proteins than this overfit a learned projection.
_MIN_FOR_PROJECTION = 2000
_MAX_ROUNDS, _ENOUGH_QUERIES, _MAX_OF_A_KIND = 4, 200, 500
_N_DECOYS = 100
# Fewer than FoldEncoder's own, since five or more encoders are trained.
_N_EPOCHS = 20
# The lists' weights and the temperature, until held-out proteins say otherwise.
_FIRST_FUSION = np.array([0.1, 0.6, 0.3, 0.3])


class Labelled(NamedTuple):
    """Annotated proteins, with the numbers of their folds and of their groups."""

    proteins: list[Protein]
    folds: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> Labelled:
        """Return some of them."""
        return Labelled([self.proteins[i] for i in rows], self.folds[rows], self.groups[rows])


def build_library(
    data: Labelled,
    annotate: Callable[[list[str]], list[Protein]],
    templates: bool,
    seed: int,
    n_jobs: int | None,
    **training: Any,
) -> Library:
    """Calibrate on twins that each lack some proteins, then train on them all.

    Its ``folds`` and ``groups`` are still numbers.
    """
    rng = np.random.default_rng(seed)
    training |= {"random_state": seed, "n_epochs": _N_EPOCHS}
    sample = data.take(rng.permutation(len(data.folds))[:_N_DECOYS]).proteins
    shuffled = ["".join(rng.permutation(list(p.sequence[:300]))) for p in sample]
    decoys = annotate(shuffled)
    fusions, outcomes = [], list[Outcome]()
    tried = np.zeros((2, len(data.folds)), bool)
    for _ in range(_MAX_ROUNDS):
        held, kinds = hold_out(data.folds, data.groups, 0.1, rng)
        twin = _train(data.take(np.flatnonzero(~held)), decoys, templates, training)
        rows = _balance(np.flatnonzero(held), kinds, data.groups, rng)
        known = data.take(rng.permutation(rows[kinds[rows] < NEW_LABEL])[:400])
        if templates:
            twin.ranker.n_jobs = n_jobs
            fusions.append(_learn_fusion(twin, known))
            twin.ranker.weights_ = fusions[-1][:-1]
            twin.ranker.temperature_ = fusions[-1][-1]
        # A protein is evidence only once with its label known, and once with it new.
        is_new = (kinds == NEW_LABEL).astype(int)
        rows = rows[~tried[is_new[rows], rows]]
        tried[is_new[rows], rows] = True
        outcomes += _try_out(twin, data.take(rows).proteins, data.folds[rows], kinds[rows])
        outcomes += _try_out(twin, decoys, np.full(len(decoys), -1), np.full(len(decoys), DECOY))
        del twin
        if sum(outcome.kind != DECOY for outcome in outcomes) >= _ENOUGH_QUERIES:
            break
    arrays = _train(data, decoys, templates, training).arrays
    arrays |= _train_segmenter(data, training)
    arrays["confidence"], arrays["shares"] = calibrate(outcomes)
    if templates:
        arrays["fusion"] = np.mean(fusions, axis=0)
    return Library(arrays)


def _try_out(
    twin: Library, proteins: list[Protein], folds: np.ndarray, kinds: np.ndarray
) -> Iterator[Outcome]:
    for start in range(0, len(proteins), 256):
        scores = twin.score(proteins[start : start + 256])
        for i, (row, features) in enumerate(zip(scores.folds, scores.features, strict=True), start):
            order = np.argsort(-row, kind="stable")
            places = np.flatnonzero(twin.arrays["folds"][order] == folds[i])
            place = places[0] if len(places) else -1
            yield Outcome(kinds[i], features, row[order[1:]] - row[order[0]], place)


def _balance(
    rows: np.ndarray, kinds: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Cap each kind of query, and the share of it that one held-out group supplies."""
    rows = thin_groups(rng.permutation(rows), kinds, groups)
    return np.concatenate([rows[kinds[rows] == kind][:_MAX_OF_A_KIND] for kind in range(DECOY)])


def _learn_fusion(twin: Library, known: Labelled) -> np.ndarray:
    if len(known.folds) < 30:
        return _FIRST_FUSION
    lists = twin.score(known.proteins).lists
    candidates = np.argsort(-lists[LISTS[0]], axis=1, kind="stable")[:, :N_CANDIDATES]
    scores = np.array([np.take_along_axis(lists[name], candidates, axis=1) for name in LISTS])
    learned = learn_fusion(
        standardize(scores),
        twin.arrays["folds"][twin.entry_folds[candidates]],
        twin.entry_groups[candidates],
        known.folds,
    )
    return _FIRST_FUSION if learned is None else np.append(*learned)


def _layers(encoder: FoldEncoder) -> list[np.ndarray]:
    """Return the weights and biases in half precision, as they are stored."""
    return [p.detach().numpy().astype(np.float16) for p in encoder.module_.parameters()]


def _train(
    data: Labelled, decoys: list[Protein], templates: bool, training: dict[str, Any]
) -> Library:
    folds, fold_numbers = np.unique(data.folds, return_inverse=True)
    groups, first, group_numbers = np.unique(data.groups, return_index=True, return_inverse=True)
    pooler = MomentPooler(**SUMMARY).fit(data.proteins)
    summaries = pooler.transform(data.proteins)
    by_fold = _train_head(summaries, data.folds, data, 512, 256, training)
    by_group = _train_head(summaries, data.groups, data, 0, 128, training)
    names = "hidden_weight hidden_bias output_weight output_bias group_weight group_bias"
    arrays = dict(zip(names.split(), _layers(by_fold) + _layers(by_group), strict=True))
    arrays |= {
        "folds": folds,
        "groups": groups,
        "group_folds": fold_numbers[first],
        "summary_centres": pooler.centres_,
        "summary_axes": pooler.projection_,
        "summary_mean": pooler.mean_,
        "summary_scale": pooler.scale_,
        "fold_prototypes": by_fold.prototypes_.astype(np.float16),
        "group_prototypes": by_group.prototypes_.astype(np.float16),
        "decoy": unit_rows(pooler.transform(decoys).mean(axis=0)[: pooler.n_pooled_]),
    }
    if templates:
        vectors = summaries[:, : pooler.n_pooled_], Library(arrays).encode(summaries)
        arrays |= _pack_templates(data, training["random_state"])
        arrays["template_vectors"] = np.hstack(vectors, dtype=np.float16)
        arrays |= {"template_groups": group_numbers, "fusion": _FIRST_FUSION}
    return Library(arrays)


def _train_head(
    inputs: np.ndarray,
    labels: np.ndarray,
    data: Labelled,
    n_hidden: int,
    n_components: int,
    training: dict[str, Any],
) -> FoldEncoder:
    """Train an encoder on standardised inputs that are already computed."""
    pairs = zip(data.proteins, inputs, strict=True)
    proteins = [Protein(protein.sequence, pooled=row) for protein, row in pairs]
    network = PooledNetwork(n_hidden, pooler=EmbeddingPooler(standardize=False))
    return FoldEncoder(network, n_components, **training).fit(proteins, labels, data.groups)


def _pack_templates(data: Labelled, seed: int) -> Arrays:
    proteins = [p.replace(superfamily=g) for p, g in zip(data.proteins, data.groups, strict=True)]
    learned = len(proteins) >= _MIN_FOR_PROJECTION and len(set(data.folds)) < len(proteins) / 2
    scorer = FoldProjectionScorer(random_state=seed) if learned else EmbeddingScorer()
    scorer.set_params(**SCORING)
    scorer.fit(proteins, data.folds)
    packed = Packed.of(map(scorer.columns, proteins), [len(p) for p in proteins])
    return {
        "residue_centres": scorer.centres_,
        "residue_axes": scorer.projection_,
        "template_ids": np.array([str(p.id or "") for p in proteins]),
        "template_letters": np.frombuffer("".join(map(str, proteins)).encode(), np.uint8),
        "template_bounds": packed.bounds,
        "template_residues": packed.values,
    }


def _train_segmenter(data: Labelled, training: dict[str, Any]) -> Arrays:
    """Train a linear head on mean residues, so that any stretch's vector is a sum."""
    means = np.array([residues(p).mean(axis=0, dtype=np.float32) for p in data.proteins])
    centre, scale = mean_and_scale(means)
    encoder = _train_head((means - centre) / scale, data.groups, data, 0, 128, training)
    weight, bias = _layers(encoder)
    weight = weight / scale
    bias = bias - weight @ centre
    # A typical domain's vector gets unit length, which is the scale of a cut's cost.
    typical = np.median(np.linalg.norm(means @ weight.T + bias, axis=1))
    return {
        "segment_weight": weight / typical,
        "segment_bias": bias / typical,
        "segment_prototypes": encoder.prototypes_.astype(np.float16),
    }
