"""A recogniser's learned state, as named arrays, and the scores that follow from it."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import erf

from skfold.feature_extraction import BaseVectorizer, MomentPooler
from skfold.protein import Protein, pooled, residues
from skfold.ranking import DFGPageRankReranker, list_scores
from skfold.recognizer._segments import find_segments
from skfold.similarity import (
    Alignment,
    AlignmentKernel,
    ColumnScorer,
    EmbeddingScorer,
    VectorSimilarity,
)
from skfold.utils import best_by_class, unit_rows

Arrays = dict[str, np.ndarray]

LISTS = ("pooled", "alignment", "encoder")
N_CANDIDATES = 400
# The scores of each fold that the confidence reads, without and with templates. The first decides.
VIEWS = {
    False: ("prototypes", "groups", "folds"),
    True: ("fused", "pooled", "alignment", "prototypes", "groups", "folds"),
}
# The parameters of MomentPooler and of the scorer, which are part of the file format.
SUMMARY = {"n_components": 128, "n_waves": 6, "n_covaried": 48}
SCORING: dict[str, Any] = {"n_components": 128, "mean_share": 0.5}


class Scores(NamedTuple):
    """What a library says of some queries."""

    folds: np.ndarray  # (n_queries, n_folds)
    features: np.ndarray  # (n_queries, n_features), the evidence for the best fold
    entries: np.ndarray  # (n_queries, n_templates or n_groups)
    lists: dict[str, np.ndarray]  # each list's template scores
    queries: list[Protein]  # as they are aligned with templates


class _Part(BaseVectorizer):
    """A stretch of the vector that ``Library.prepare`` leaves in ``Protein.pooled``."""

    def __init__(self, part: slice) -> None:
        self.part = part

    def _fit(self, proteins: list[Protein]) -> int:
        return len(pooled(proteins[0])[self.part])

    def _transform(self, proteins: list[Protein]) -> np.ndarray:
        return np.array([pooled(protein)[self.part] for protein in proteins])

    def _names(self) -> list[str]:
        return [f"x{i}" for i in range(self.n_features_out_)]


class _Projected(ColumnScorer):
    """Scores embeddings that are already projected, as the templates' are stored."""

    gaps, method = EmbeddingScorer.gaps, "sw"

    def columns(self, protein: Protein) -> np.ndarray:
        return residues(protein)


class Library:
    """Folds, with prototypes and perhaps templates. ``_format`` lists the arrays."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def __reduce__(self) -> tuple[Any, ...]:
        return Library, (self.arrays,)  # The rest is derived, and as large again.

    @property
    def has_templates(self) -> bool:
        """Whether queries are aligned with templates, not only compared with prototypes."""
        return "template_groups" in self.arrays

    @property
    def entry_groups(self) -> np.ndarray:
        """The group of each template or, without templates, of each prototype."""
        return self.arrays.get("template_groups", np.arange(len(self.arrays["groups"])))

    @property
    def entry_folds(self) -> np.ndarray:
        """The fold of each template or prototype."""
        return self.arrays["group_folds"][self.entry_groups]

    @property
    def mean_width(self) -> int:
        """The length of a protein's mean embedding, with which its summary begins."""
        return len(self.arrays["decoy"])

    def _weights(self, *names: str) -> list[np.ndarray]:
        return [self.arrays[name].astype(np.float32) for name in names]

    def summarise(self, proteins: list[Protein]) -> np.ndarray:
        """Return what the encoders read: the proteins' moments, the mean first."""
        a, pooler = self.arrays, MomentPooler(**SUMMARY)
        pooler.centres_, pooler.projection_ = a["summary_centres"], a["summary_axes"]
        pooler.mean_, pooler.scale_ = a["summary_mean"], a["summary_scale"]
        pooler.n_pooled_ = self.mean_width
        return pooler.transform(proteins)

    def encode(self, summaries: np.ndarray) -> np.ndarray:
        """Return the fold encoder's unit vectors; ``PooledNetwork`` without its training."""
        a = self.arrays
        hidden = summaries @ a["hidden_weight"].T + a["hidden_bias"]
        hidden *= (1 + erf(hidden / np.float32(np.sqrt(2)))) / 2
        return unit_rows(hidden @ a["output_weight"].T + a["output_bias"])

    def prepare(self, protein: Protein, vector: np.ndarray) -> Protein:
        """Return a query as templates are stored: projected, with the lists' vector."""
        scorer = EmbeddingScorer(**SCORING)
        scorer.centres_ = self.arrays["residue_centres"]
        scorer.projection_ = self.arrays["residue_axes"]
        return Protein(protein.sequence, embedding=scorer.columns(protein), pooled=vector)

    def template(self, number: int) -> Protein:
        """Return a template, projected."""
        a = self.arrays
        rows = slice(*a["template_bounds"][number : number + 2])
        return Protein(
            a["template_letters"][rows].tobytes().decode(),
            superfamily=a["template_groups"][number],
            embedding=a["template_residues"][rows],
            pooled=a["template_vectors"][number],
        )

    @cached_property
    def ranker(self) -> DFGPageRankReranker:
        """The lists of ``make_protfold_dfg`` under DFG, fitted on the templates."""
        similarities = (
            VectorSimilarity(_Part(slice(self.mean_width))),
            AlignmentKernel(_Projected(), normalize="geometric"),
            VectorSimilarity(_Part(slice(self.mean_width, None))),
        )
        *weights, temperature = self.arrays["fusion"]
        dfg = DFGPageRankReranker(
            list(zip(LISTS, similarities, strict=True)),
            weights=weights,
            temperature=temperature,
            n_candidates=N_CANDIDATES,
        )
        templates = [self.template(i) for i in range(len(self.entry_groups))]
        return dfg.fit(templates, self.entry_folds)

    def align(self, query: Protein, number: int) -> Alignment:
        """Align one of ``Scores.queries`` with a template."""
        return self.ranker.named_lists_.alignment.align(query, self.template(number))

    def segment(self, proteins: list[Protein]) -> list[list[tuple[int, int]]]:
        """Return the (start, stop) of each protein's domains."""
        weight, bias, prototypes = self._weights(
            "segment_weight", "segment_bias", "segment_prototypes"
        )
        return [
            find_segments(residues(p, weight.shape[1]) @ weight.T + bias, prototypes)
            for p in proteins
        ]

    def score(self, proteins: list[Protein]) -> Scores:
        """Score each fold, and gather the evidence for the best."""
        a, summaries = self.arrays, self.summarise(proteins)
        means, vectors = summaries[:, : self.mean_width], self.encode(summaries)
        weight, bias, prototypes = self._weights("group_weight", "group_bias", "group_prototypes")
        by_group = unit_rows(summaries @ weight.T + bias) @ prototypes.T
        by_fold = vectors @ a["fold_prototypes"].T
        entries = (by_group + by_fold[:, a["group_folds"]]) / 2
        views = {
            "prototypes": best_by_class(entries, a["group_folds"], len(a["folds"])),
            "groups": best_by_class(by_group, a["group_folds"], len(a["folds"])),
            "folds": by_fold,
        }
        lists, queries = {}, []
        if self.has_templates:
            queries = list(map(self.prepare, proteins, np.hstack([means, vectors])))
            lists = list_scores(self.ranker, queries)
            entries = _like_cosines(lists["fused"])
            lists = {name: lists[name] for name in LISTS}
            for name, scores in (lists | {"fused": entries}).items():
                views[name] = best_by_class(scores, self.entry_folds, len(a["folds"]))
        names = VIEWS[self.has_templates]
        scores = views[names[0]]
        is_best = np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
        features = [
            np.log([len(protein) for protein in proteins]),
            unit_rows(means) @ a["decoy"],
            np.log(np.bincount(a["group_folds"]))[scores.argmax(axis=1)],
        ]
        for name in names:
            own, rivals = views[name][is_best], np.where(is_best, -np.inf, views[name])
            features += [own, own - rivals.max(axis=1)]
        if self.has_templates:
            # Alignment scores span orders of magnitude.
            features.append(np.log(np.maximum(views["alignment"][is_best], 0) + 0.01))
        return Scores(scores, np.column_stack(features), entries, lists, queries)


def count_features(has_templates: bool) -> int:
    """Return the width of ``Scores.features``."""
    return 3 + 2 * len(VIEWS[has_templates]) + has_templates


def _like_cosines(fused: np.ndarray) -> np.ndarray:
    """Return tenths of a z-score, since PageRank's own scores shrink as the graph grows."""
    shortlist = np.sort(fused, axis=1)[:, -N_CANDIDATES:]
    spread = np.maximum(shortlist.std(axis=1, keepdims=True), 1e-12)
    return (fused - shortlist.mean(axis=1, keepdims=True)) / (10 * spread)
