"""Cutting a chain into the stretches that best match known superfamilies."""

from __future__ import annotations

import numpy as np

_STEP = 10
_MIN_LENGTH, _MAX_LENGTH = 40, 1200
# What a cut must gain, in residues that match a prototype as a typical domain would at best.
_CUT_COST = 24.0


def find_segments(vectors: np.ndarray, prototypes: np.ndarray) -> list[tuple[int, int]]:
    """Return the (start, stop) of each segment, from ``(length, d)`` residue vectors.

    A segment is worth the best dot product of its vectors' sum with a prototype.
    The best tiling, less the cost of its cuts, is found by dynamic programming.
    """
    length = len(vectors)
    edges = np.array([0, *range(_MIN_LENGTH, length - _MIN_LENGTH + 1, _STEP), length])
    sums = np.cumsum(np.pad(vectors, [(1, 0), (0, 0)]), axis=0, dtype=float)[edges]
    best, came_from = np.zeros(len(edges)), np.zeros(len(edges), dtype=int)
    for stop in range(1, len(edges)):
        sizes = edges[stop] - edges[:stop]
        starts = np.flatnonzero((sizes >= min(_MIN_LENGTH, length)) & (sizes <= _MAX_LENGTH))
        stretches = (sums[stop] - sums[starts]).astype(np.float32)
        totals = best[starts] + (stretches @ prototypes.T).max(axis=1) - _CUT_COST
        best[stop], came_from[stop] = totals.max(), starts[totals.argmax()]
    segments, stop = [], len(edges) - 1
    while stop:
        segments.append((int(edges[came_from[stop]]), int(edges[stop])))
        stop = came_from[stop]
    return segments[::-1]
