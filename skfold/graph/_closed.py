"""Following the edges of closed lists, without building their graph.

In one list, with ``a = m + 1`` and ``y = max(ln a) - ln a``, an edge runs from u to each v with
a smaller y. It weighs ``1 - 1 / (1 + a_u (y_u - y_v))``, which is

    1 - w_u (1 + s_u y_v + (s_u y_v)² + ...),    w = 1 / (1 + a y),  s = a w.

Each power is a factor of u times a factor of v, so running sums up the list give what every v
receives. As ``s_u y_v < 0.43``, at most 43 powers reach the precision of a float.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from skfold.graph._links import normalize_list


class ClosedLists:
    """The transpose of ``fusion_graph(lists, "per_list")``, for ``@`` in linear time."""

    def __init__(self, lists: np.ndarray, shares: np.ndarray) -> None:
        lists, self.shares = lists[shares > 0], shares[shares > 0]
        self.order = np.argsort(lists, axis=1, kind="stable")
        m = np.take_along_axis(np.array(list(map(normalize_list, lists))), self.order, axis=1)
        logs = np.log1p(m)
        y = logs[:, -1:] - logs
        w = 1 / (1 + (m + 1) * y)
        ratio = np.nanmax(1 - w, initial=1e-3)
        n_powers = int(np.ceil(np.log(1e-16) / np.log(ratio)))
        self.given = w[..., None] * _powers((m + 1) * w, n_powers)
        self.taken = _powers(y, n_powers)

    def __matmul__(self, ranks: np.ndarray) -> np.ndarray:
        return _follow(ranks, self.shares, self.order, self.given, self.taken)


def _powers(x: np.ndarray, count: int) -> np.ndarray:
    return np.vander(x.ravel(), count, increasing=True).reshape(*x.shape, count)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _follow(
    ranks: np.ndarray, shares: np.ndarray, order: np.ndarray, given: np.ndarray, taken: np.ndarray
) -> np.ndarray:
    result = ranks.copy()
    for k, share in enumerate(shares):
        below, sums = 0.0, np.zeros(given.shape[2])
        # Ties need no care: the edge between them weighs nothing.
        for i, node in enumerate(order[k]):
            rank, lost = ranks[node], 0.0
            for power in range(len(sums)):
                lost += sums[power] * taken[k, i, power]
                sums[power] += rank * given[k, i, power]
            result[node] += share * (below - lost)
            below += rank
    return result
