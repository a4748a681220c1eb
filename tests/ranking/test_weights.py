"""How a reranker weighs its lists, and lets a label's templates speak together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, SelectPercentile
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skfold.datasets import make_folds
from skfold.feature_extraction import CompositionVectorizer, EmbeddingPooler
from skfold.metrics import evaluate
from skfold.neural import FoldEncoder
from skfold.ranking import DFGPageRankReranker, FusionReranker
from skfold.similarity import AlignmentKernel, VectorSimilarity

LISTS = [("top", VectorSimilarity()), ("sw", AlignmentKernel())]


def noisy_list(y, signal, seed):
    return np.random.default_rng(seed).normal(size=(len(y),) * 2) + signal * (y[:, None] == y)


def test_ridge_equals_linear_regression_on_the_vectors_behind_the_scores():
    rng, y = np.random.default_rng(0), np.arange(30) % 12 % 5
    templates, queries = rng.normal(size=(30, 50)), rng.normal(size=(4, 50))
    templates -= templates.mean(axis=0)
    alpha = 0.3 * np.mean(np.sum(templates**2, axis=1))
    credits = queries @ Ridge(alpha).fit(templates, y[:, None] == y).coef_.T
    scores = queries @ templates.T
    expected = zscore(scores, axis=1) + 0.5 * zscore(credits, axis=1)
    # Neither the unit of the scores nor their zero has a say.
    fusion = FusionReranker("precomputed", ridge=True).fit(7 * templates @ templates.T - 90, y)
    assert_allclose(fusion.template_scores(7 * scores - 90), expected, atol=1e-3)


def test_ridge_discounts_a_template_that_resembles_everything():
    y = np.arange(60) % 6
    vectors = np.random.default_rng(0).normal(size=(60, 40)) + 4 * np.eye(6, 40)[y]
    vectors[:, -1] = np.where(np.arange(60) < 2, 7, 3)
    plain, ridge = (
        evaluate(
            DFGPageRankReranker("precomputed", ridge=ridge),
            vectors @ vectors.T,
            y,
            groups=np.arange(60),
        )["fused"].accuracy[1]
        for ridge in (False, True)
    )
    assert ridge > plain + 0.03


def test_automatic_ridge_hands_over_to_pooling_without_a_cliff():
    y = np.arange(800) % 9
    scores = np.dstack([noisy_list(y, 0.5, 0), noisy_list(y, 0.3, 1)])

    def fused(n, ridge):
        options = {"weights": "learned", "temperature": "learned", "n_candidates": 40}
        fusion = FusionReranker("precomputed", ridge=ridge, **options)
        return fusion.fit(scores[:n, :n], y[:n], np.arange(n)).decision_function(scores[-20:, :n])

    assert_array_equal(fused(200, "auto"), fused(200, True))
    assert_array_equal(fused(800, "auto"), fused(800, False))
    for n in (200, 500, 799):
        before, after, other = fused(n, "auto"), fused(n + 1, "auto"), fused(n, n > 200)
        assert np.median(abs(after - before)) < np.median(abs(other - before)) / 5


@pytest.mark.parametrize("selector", [SelectKBest(k=20), SelectPercentile(percentile=1)])
def test_noise_that_was_selected_by_the_labels_gets_no_weight(selector):
    data = make_folds(6, 5, 2, length=50, divergence=0.65, random_state=0)
    rng = np.random.default_rng(0)
    X = [protein.replace(pooled=rng.normal(size=2000)) for protein in data.data]
    noise = VectorSimilarity(make_pipeline(EmbeddingPooler(), selector))
    dfg = DFGPageRankReranker([LISTS[1], ("noise", noise)]).fit(X, data.target)
    assert dfg.weights_[1] < 0.2


def test_ridge_takes_flat_scores_and_refuses_too_many_templates():
    fusion = FusionReranker("precomputed", ridge=True)
    for y in (["b"], ["a", "b", "b", "c"]):
        scores = np.ones((len(y), len(y)))
        assert_allclose(fusion.fit(scores, y).template_scores(scores), 0)
    with pytest.raises(ValueError, match="limit of 5,000"):
        fusion.fit(np.zeros((5001, 5001), np.int8), np.arange(5001) % 2)


def test_prior_holds_on_little_data_and_loosens_with_more():
    weights = []
    for n in (24, 600):
        y = np.arange(n) % 8
        scores = np.hstack([noisy_list(y, 1, 0), noisy_list(y, 2, 1)])
        dfg = DFGPageRankReranker("precomputed", prior={"list0": 1, "list1": 0})
        weights.append(dfg.fit(scores, y, np.arange(n)).weights_[0])
    unguided = dfg.set_params(prior=None).fit(scores, y, np.arange(n)).weights_[0]
    assert weights[0] - 0.1 > weights[1] > unguided + 0.1


def test_prior_stands_in_where_nothing_can_be_learned():
    y = np.arange(6)
    dfg = DFGPageRankReranker("precomputed", prior={"list0": 1, "list1": 3})
    assert_allclose(dfg.fit(np.hstack([np.eye(6)] * 2), y, y).weights_, [0.25, 0.75])
    for prior in ([1, 3], {"lsit0": 1}, {"list0": -1}):
        with pytest.raises(ValueError, match="prior"):
            dfg.set_params(prior=prior).fit(np.hstack([np.eye(6)] * 2), y, y)


def test_list_that_the_prior_lacks_is_free():
    y = np.arange(80) % 8
    scores = np.hstack([noisy_list(y, signal, seed) for seed, signal in enumerate([1, 1, 3])])
    dfg = DFGPageRankReranker("precomputed", prior={"list0": 1, "list1": 0})
    first, second, free = dfg.fit(scores, y, np.arange(80)).weights_
    assert free > first > 3 * second


@pytest.mark.parametrize("options", [{"ridge": True}, {"temperature": "learned"}])
@pytest.mark.parametrize("weights", ["learned", None])
def test_small_label_is_not_outvoted_by_a_large_one(options, weights):
    data = make_folds(2, 4, 12, length=45, random_state=0)
    train, queries = [*range(0, 48, 4), 48, 49, 50], data.data[51:60]
    dfg = DFGPageRankReranker(LISTS, weights=weights, **options)
    assert set(dfg.fit(data.data[train], data.target[train]).predict(queries)) == {"f1"}


def test_ridge_leaves_out_a_list_that_has_seen_the_labels():
    data = make_folds(random_state=0)
    seen = VectorSimilarity(make_pipeline(CompositionVectorizer(), LinearDiscriminantAnalysis()))
    with_ridge, without = (
        FusionReranker([("lda", seen)], ridge=ridge).fit(data.data, data.target)
        for ridge in (True, False)
    )
    assert_allclose(with_ridge.template_scores(data.data), without.template_scores(data.data))


def test_too_little_to_cross_fit_says_so(folds, annotated):
    dfg = DFGPageRankReranker([*LISTS, ("net", VectorSimilarity(FoldEncoder(n_epochs=1)))])
    with pytest.raises(ValueError, match="'net' is also fitted without a third"):
        dfg.fit(annotated[:10], folds.target[:10])


def test_reranker_pools_a_group_as_the_root_of_its_size():
    scores, y = np.array([[1.0, 0.9, 0.9, 0.9, 0.9, 0]]), list("abbbbc")
    fusion = FusionReranker("precomputed", temperature=0.5)
    for groups, count in (("abbbbc", 2), ("abcdef", 4)):
        fused = fusion.fit(np.tile(scores, (6, 1)), y, list(groups)).template_scores(scores)[0]
        assert_allclose(fused[:2], zscore(scores[0])[:2] + np.array([0, 0.5 * np.log(count)]))


def test_temperature_is_learned_where_the_evidence_is_spread_thin():
    rng, y = np.random.default_rng(0), np.arange(240) % 8
    scores = rng.normal(size=(240, 240)) + 0.7 * (y[:, None] == y)
    plain, pooled = (
        evaluate(
            DFGPageRankReranker("precomputed", temperature=t), scores, y, groups=np.arange(240)
        )["fused"].accuracy[1]
        for t in (None, "learned")
    )
    assert pooled > plain + 0.2


def test_beside_a_prior_noise_gets_no_weight_and_a_useful_list_does():
    y, groups, weights = np.arange(120) % 12, np.arange(120), []
    for seed in range(0, 40, 4):
        lists = [noisy_list(y, signal, seed + i) for i, signal in enumerate([0.7, 0.7, 0, 0])]
        fusion = FusionReranker("precomputed", weights="learned", prior={"list0": 1})
        weights.append(fusion.fit(np.hstack(lists), y, groups).weights_)
    assert np.min(weights, axis=0)[1] > 0.25
    assert np.count_nonzero(np.array(weights)[:, 2:]) <= 3
