import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from skfold.graph import dfg_scores, fusion_graph, hits, nearest_hits, pagerank, triadic_closure

# On a coarse grid, so that ties are common.
LISTS = arrays(
    int, st.tuples(st.integers(1, 4), st.integers(2, 8)), elements=st.integers(0, 20)
).map(lambda a: a / 10)


def slow_dfg(lists, closure, weights):
    def N(x):
        return x / 3 * sum(1 / (np.linalg.norm(x, order) + 0.01) for order in (1, 2, np.inf))

    n = lists.shape[1]
    pairs = [(u, v) for u in range(n) for v in range(n) if u != v]
    G = nx.DiGraph(
        (u, v)
        for x in lists
        for u, v in pairs
        if x[u] < x[v] and not any(x[u] < s < x[v] for s in x)
    )
    G = nx.transitive_closure(G) if closure == "merged" else G
    F = np.eye(n)
    for x, weight in zip(lists, weights, strict=True):
        m = N(x)
        for u, v in pairs:
            if x[v] > x[u] if closure == "per_list" else G.has_edge(u, v):
                d = abs((m[u] + 1) * math.log((m[u] + 1) / (m[v] + 1)))
                F[u, v] += weight / sum(weights) * d / (1 + d)
    values, vectors = np.linalg.eig(0.85 * F.T + 3 / (40 * n))
    return abs(vectors[:, values.real.argmax()])


def share(scores):
    return scores / scores.sum()


@given(LISTS, st.sampled_from(["per_list", "merged", "none"]), st.booleans())
def test_equals_the_literal_definition(lists, closure, weighted):
    weights = 1 + weighted * np.arange(len(lists))
    scores = dfg_scores(lists, closure, weights=weights if weighted else None)
    assert_allclose(share(scores), share(slow_dfg(lists, closure, weights)), atol=1e-7)


@given(LISTS, st.sampled_from([0.001, 0.5]))
def test_template_that_every_list_puts_first_wins(lists, lead):
    lists[:, -1] = lists.max(axis=1) + lead
    assert dfg_scores(lists).argmax() == lists.shape[1] - 1


@given(LISTS, st.floats(0, 1))
def test_lowering_a_score_never_raises_the_share(lists, factor):
    before = share(dfg_scores(lists))[0]
    lists[0, 0] *= factor
    assert share(dfg_scores(lists))[0] <= before + 1e-7


@given(
    LISTS, st.sampled_from(["per_list", "merged", "none"]), st.sampled_from(["kl", "out_degree"])
)
def test_order_does_not_matter_and_twins_tie(lists, closure, edges):
    lists = np.column_stack([lists, lists[:, 0]])
    scores = dfg_scores(lists, closure, edges=edges)
    assert scores[0] == scores[-1]
    assert_allclose(dfg_scores(lists[:, ::-1], closure, edges=edges)[::-1], scores, atol=1e-7)


@pytest.mark.parametrize("offset", [-30, 0, 20])
@pytest.mark.parametrize("outlier", [0, 1e6, -1e6])
def test_closed_lists_equal_their_graph(offset, outlier):
    lists = np.random.default_rng(0).normal(size=(4, 300)).round(1) + offset
    lists[0, 0] += outlier
    lists[1] = offset
    weights = [3, 1, 2, 0]
    expected = pagerank(fusion_graph(lists, weights=weights), max_iter=30)
    assert_allclose(dfg_scores(lists, weights=weights, max_iter=30), expected, rtol=1e-11)


def test_merged_closure_can_lose_the_unanimous_winner():
    lists = np.random.default_rng(0).random((30, 3, 20))
    lists[:, :, 0] = lists.max(axis=2) + 0.001
    assert any(dfg_scores(one, "merged").argmax() for one in lists)


def test_out_degree_weights():
    assert_allclose(
        fusion_graph([[1, 2, 3]], edges="out_degree"), [[1, 0.5, 0.5], [0, 1, 1], [0, 0, 1]]
    )


def test_hits_equals_networkx():
    graph = np.random.default_rng(0).random((6, 6))
    expected = nx.hits(nx.from_numpy_array(graph, create_using=nx.DiGraph))[1]
    assert_allclose(share(hits(graph)), list(expected.values()), atol=1e-7)


def test_triadic_closure_equals_the_literal_definition():
    w = np.random.default_rng(0).random((8, 7))
    w = (w - w.min(axis=1, keepdims=True)) / np.ptp(w, axis=1, keepdims=True)
    best = [set(np.argsort(-row)[:3]) for row in w]
    expected = [
        0.6 * w[7, t] + 0.4 * sum(w[7, z] * w[t, z] for z in best[7] & best[t]) / 3
        for t in range(7)
    ]
    assert_allclose(triadic_closure(5 * w[7:] - 2, nearest_hits(w[:7], 3), 3, 0.4)[0], expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lists": [[1, 2], [1, np.nan]]}, r"lists\[1\].*NaN"),
        ({"lists": [1, 2]}, "shape"),
        ({"lists": np.zeros((1, 5001))}, "shortlist"),
        ({"closure": "all"}, "closure"),
        ({"weights": [-1]}, "weights"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(ValueError, match=cause):
        dfg_scores(**{"lists": [[1, 2]], **options})


@pytest.mark.parametrize("closure", ["per_list", "merged"])
def test_triadic_closure_keeps_a_clear_winner(closure):
    rng = np.random.default_rng(0)
    for _ in range(10):
        lists = 20 + rng.normal(size=40) + rng.normal(size=(3, 40)) / 2
        lists[:, 7] = lists.max() + 2
        assert dfg_scores(lists, closure, link="tcp").argmax() == 7
