"""Maximal exact matches (MEMs): bit-parallel extraction, and chaining.

A template becomes one bit mask for each letter. ANDing the masks of three successive
query letters, each shifted by its offset, tests 64 diagonals at once.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.core import cgutils
from numba.extending import intrinsic

from skfold.align._packed import Packed
from skfold.protein import LETTERS

# Chaining is quadratic in the matches. Titin against itself has a few hundred thousand.
MAX_MATCHES = 1_000_000

_UNKNOWN = LETTERS.index("X")  # matches nothing, not even itself
_SEED = 3  # letters tested by masks; longer matches are then extended one by one
_TOO_MANY = (
    f"A pair of proteins has over {MAX_MATCHES:,} exact matches. "
    "Raise min_match, or use method='sw'."
)


class MatchScores(NamedTuple):
    """The reward for a match, and the costs of a mismatch and of a gap."""

    match: float
    mismatch: float
    gap_open: float
    gap_extend: float


def mem_scores(
    queries: Packed,
    templates: Packed,
    members: np.ndarray,
    min_match: int,
    scores: MatchScores,
    local: bool,
) -> np.ndarray:
    """Return the best chain's score for each query and each of ``members``."""
    return _scan(
        *queries.frozen(),
        *templates.frozen(),
        members.astype(np.intp),
        int(min_match),
        MatchScores(*np.array(scores, dtype=np.float32)),
        local,
    )


@intrinsic
def _trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return word(word), emit


@njit(cache=True, nogil=True)
def letter_masks(template: np.ndarray) -> np.ndarray:
    """Set bit ``j`` of ``masks[s, letter]`` where ``template[j + s - 1]`` is it."""
    masks = np.zeros((_SEED + 1, len(LETTERS), (len(template) + 63) // 64), np.uint64)
    for position, letter in enumerate(template):
        for s in range(_SEED + 1):
            j = position - s + 1
            if 0 <= j < len(template) and letter != _UNKNOWN:
                masks[s, letter, j >> 6] |= np.uint64(1) << np.uint64(j & 63)
    return masks


@njit(cache=True, nogil=True)
def find_matches(
    query: np.ndarray, template: np.ndarray, masks: np.ndarray, min_match: int, found: np.ndarray
) -> int:
    """Write query starts, template starts and lengths into the rows of ``found``.

    They come in the order of the query. Returns their number.
    """
    count = 0
    second, third = min(1, min_match - 1), min(2, min_match - 1)
    for i in range(len(query) - min_match + 1):
        at = np.uintp(i)  # Unsigned indices skip the test for negative ones.
        a, b, c = query[at], query[np.uintp(i + second)], query[np.uintp(i + third)]
        for w in range(masks.shape[2]):
            starts = (
                masks[1, a, w]
                & masks[np.uintp(1 + second), b, w]
                & masks[np.uintp(1 + third), c, w]
            )
            if starts and i > 0:
                starts &= ~masks[0, query[i - 1], w]
            while starts:
                j = 64 * w + np.intp(_trailing_zeros(starts))
                starts &= starts - np.uint64(1)
                length = third + 1
                room: Any = min(len(query) - i, len(template) - j)
                while length < room and query[i + length] == template[j + length] != _UNKNOWN:
                    length += 1
                if length >= min_match:
                    if count == found.shape[1]:
                        raise ValueError(_TOO_MANY)
                    found[0, count], found[1, count], found[2, count] = i, j, length
                    count += 1
    return count


@njit(cache=True, nogil=True, inline="always", fastmath=True)
def _link_cost(in_query: Any, in_template: Any, scores: MatchScores) -> Any:
    """Cost of passing so many unmatched residues: mismatches, then one gap."""
    gap = abs(in_query - in_template)
    opening = scores.gap_open - scores.gap_extend if gap > 0 else np.float32(0)
    mismatches = in_query if in_query < in_template else in_template
    return mismatches * scores.mismatch + opening + gap * scores.gap_extend


@njit(cache=True, nogil=True, fastmath=True)
def chain_matches(
    found: np.ndarray, count: int, lengths: tuple[int, int], scores: MatchScores, local: bool
) -> float:
    """Score the best chain of matches, using the last row of ``found`` as work space."""
    zero = np.float32(0)
    n, m = np.float32(lengths[0]), np.float32(lengths[1])
    best = zero if local else -_link_cost(n, m, scores)
    for j in range(count):
        q, t, length = found[0, j], found[1, j], found[2, j]
        before = zero if local else -_link_cost(q, t, scores)
        for i in range(j):
            # Residues between the two matches; negative where they overlap.
            in_query = q - found[0, i] - found[2, i]
            in_template = t - found[1, i] - found[2, i]
            nearer = in_query if in_query < in_template else in_template
            overlap = -nearer if nearer < 0 else zero
            score = found[3, i] - overlap * scores.match
            score -= _link_cost(in_query + overlap, in_template + overlap, scores)
            # An overlap shorter than both matches puts all four coordinates in order.
            ordered = (overlap < length) & (overlap < found[2, i])
            score = score if ordered else np.float32(-1e30)
            before = score if score > before else before
        found[3, j] = before + length * scores.match
        after = zero if local else _link_cost(n - q - length, m - t - length, scores)
        best = max(best, found[3, j] - after)
    return float(best)


@njit(cache=True, nogil=True)
def _scan(
    queries: np.ndarray,
    query_bounds: np.ndarray,
    templates: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    min_match: int,
    scores: MatchScores,
    local: bool,
) -> np.ndarray:
    result = np.empty((len(query_bounds) - 1, len(members)))
    found = np.empty((4, MAX_MATCHES), np.float32)  # Untouched pages cost nothing.
    for column, t in enumerate(members):
        template = templates[bounds[t] : bounds[t + 1]]
        masks = letter_masks(template)
        for q in range(len(result)):
            query = queries[query_bounds[q] : query_bounds[q + 1]]
            count = find_matches(query, template, masks, min_match, found)
            lengths = len(query), len(template)
            result[q, column] = chain_matches(found, count, lengths, scores, local)
    return result
