"""The directed fusion graph and link analysis, as functions of plain arrays."""

from skfold.graph._dfg import CHOICES, MAX_NODES, check_weights, dfg_scores, fusion_graph
from skfold.graph._links import (
    MAX_ITER,
    hits,
    nearest_hits,
    normalize_list,
    pagerank,
    triadic_closure,
)

__all__ = [
    "dfg_scores",
    "fusion_graph",
    "hits",
    "nearest_hits",
    "normalize_list",
    "pagerank",
    "triadic_closure",
]
