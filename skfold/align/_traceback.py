"""One local alignment, with its path."""

from __future__ import annotations

import numpy as np
from numba import njit

_STOP, _PAIR, _UP, _LEFT, _UP_EXTENDS, _LEFT_EXTENDS = 0, 1, 2, 3, 4, 8


@njit(cache=True, nogil=True)
def local_alignment(
    cells: np.ndarray, gap_open: float, gap_extend: float
) -> tuple[float, np.ndarray]:
    """Return the best local score over a matrix, and the ``(n, 2)`` cells it pairs."""
    n, m = cells.shape
    moves = np.empty((n, m), np.uint8)
    above, up = np.zeros(m), np.zeros(m)
    best, end_i, end_j = 0.0, -1, -1
    for i in range(n):
        h = diagonal = left = 0.0
        for j in range(m):
            flags = _UP_EXTENDS * (up[j] - gap_extend > above[j] - gap_open)
            flags += _LEFT_EXTENDS * (left - gap_extend > h - gap_open)
            up[j] = max(up[j] - gap_extend, above[j] - gap_open)
            left = max(left - gap_extend, h - gap_open)
            paired = diagonal + cells[i, j]
            h = max(max(paired, 0.0), max(up[j], left))
            move = _PAIR if h == paired else (_UP if h == up[j] else _LEFT)
            moves[i, j] = flags + (move if h > 0 else _STOP)
            diagonal, above[j] = above[j], h
            if h > best:
                best, end_i, end_j = h, i, j

    pairs = np.empty((min(n, m), 2), np.intp)
    first, i, j, in_gap = len(pairs), end_i, end_j, _STOP
    while i >= 0 and j >= 0:
        move = in_gap if in_gap else moves[i, j] & 3
        if move == _STOP:
            break
        if move == _PAIR:
            first -= 1
            pairs[first, 0], pairs[first, 1] = i, j
        elif move == _UP:
            in_gap = _UP if moves[i, j] & _UP_EXTENDS else _STOP
        else:
            in_gap = _LEFT if moves[i, j] & _LEFT_EXTENDS else _STOP
        i -= move != _LEFT
        j -= move != _UP
    return best, pairs[first:]
