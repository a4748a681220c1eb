import numpy as np
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score, top_k_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skfold.datasets import make_folds
from skfold.feature_extraction import CompositionVectorizer
from skfold.metrics import (
    compare,
    confidence_interval,
    evaluate,
    evaluate_families,
    roc_n_score,
    sensitivity_to_first_fp,
    top_k_accuracy,
    top_k_hits,
)
from skfold.model_selection import FamilyHoldout, SuperfamilyKFold
from skfold.ranking import DFGPageRankReranker, FusionReranker, TemplateRanker
from skfold.similarity import AlignmentKernel, VectorSimilarity


def test_top_k_and_full_roc_equal_scikit_learn():
    rng = np.random.default_rng(0)
    y, scores = np.arange(60) % 6, rng.random((60, 6))
    assert top_k_accuracy(y, scores, 2) == pytest.approx(top_k_accuracy_score(y, scores, k=2))
    tied = scores[:, 0].round(1)
    assert roc_n_score(y > 2, tied) == pytest.approx(roc_auc_score(y > 2, tied))


def test_top_k_counts_labels_not_templates_and_shares_ties():
    hits = top_k_hits(
        list("bcz"), [[9, 8, 1, 0], [9, 9, 1, 1], [1, 2, 3, 4]], 2, labels=list("aabc")
    )
    assert hits.tolist() == [1, 0.5, 0]


@pytest.mark.parametrize(
    ("y", "scores", "n", "expected"),
    [
        ([1, 1, 0, 0], [4, 3, 2, 1], 1, 1),
        ([0, 0, 1, 1], [4, 3, 2, 1], 2, 0),
        ([1, 0, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1], 2, (1 + 2) / 6),
        ([1, 1, 0, 0], [3, 2, 2, 1], 1, 1.5 / 2),
        # The limit cuts a tie of one positive and two negatives half way along.
        ([1, 1, 0, 0, 0], [3, 2, 2, 2, 1], 1, 1.25 / 2),
        ([1, 0, 0, 0, 0], [0] * 5, 2, 0.25),
    ],
)
def test_roc_n_worked_by_hand(y, scores, n, expected):
    assert roc_n_score(y, scores, n) == pytest.approx(expected)
    assert roc_n_score(y[::-1], scores[::-1], n) == pytest.approx(expected)


def test_sensitivity_skips_ignored_pairs_and_loses_ties():
    true, scores = [[1, 0, 1, 0, 1], [0] * 5], [[5, 4, 3, 2, 2]] * 2
    assert sensitivity_to_first_fp(true, scores) == pytest.approx(1 / 3)
    assert sensitivity_to_first_fp(true, scores, ignore=[[0, 1, 0, 0, 0]] * 2) == pytest.approx(
        2 / 3
    )


def test_interval_resamples_groups_not_proteins():
    values = np.repeat(np.arange(100) % 2, 25)
    assert confidence_interval(values, np.arange(2500) // 25) == pytest.approx(
        (0.402, 0.598), abs=0.012
    )


def test_compare_gives_the_exact_sign_test():
    data = make_folds(2, 4, 2, divergence=0.1, random_state=0)
    always_first = DummyClassifier(strategy="constant", constant="f0")
    result = compare(TemplateRanker(), always_first, data.data, data.target)
    assert (result.difference, result.pvalue) == (0.5, 2 / 2**4)
    assert compare(TemplateRanker(), TemplateRanker(), data.data, data.target).pvalue == 1


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_leaky_split_is_refused(folds):
    with pytest.raises(ValueError, match="leaks"):
        evaluate(
            TemplateRanker(), folds.data, folds.target, cv=KFold(2, shuffle=True, random_state=0)
        )


def test_kernel_computed_once_gives_the_same_families():
    data = make_folds(divergence=0.6, random_state=0)
    options = {"y": data.target, "groups": data.groups, "cv": FamilyHoldout(3, 3)}
    direct = evaluate_families(TemplateRanker(), data.data, **options)
    once = evaluate_families(
        TemplateRanker("precomputed"), AlignmentKernel().fit_transform(data.data), **options
    )
    assert once.roc50.tolist() == direct.roc50.tolist() != [1] * 16


@pytest.mark.filterwarnings("error")
def test_precomputed_lists_give_the_same_as_live_ones():
    data = make_folds(divergence=0.6, random_state=0)
    lists = [("top", VectorSimilarity()), ("sw", AlignmentKernel())]
    scores = np.hstack([similarity.fit_transform(data.data) for _, similarity in lists])
    live = evaluate(DFGPageRankReranker(lists), data.data, data.target)
    fixed = evaluate(DFGPageRankReranker("precomputed"), scores, data.target, groups=data.groups)
    assert [r.accuracy for r in fixed.values()] == [r.accuracy for r in live.values()]
    scores[:, 48:] = np.random.default_rng(0).random((48, 48))
    options = {"y": data.target, "groups": data.groups, "cv": FamilyHoldout(3, 3)}
    noise = evaluate_families(FusionReranker("precomputed", weights=[0, 1]), scores, **options)
    assert 0.35 < noise.roc.mean() < 0.65


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_lists", [1, 2])
def test_search_on_precomputed_scores_gets_the_groups(n_lists):
    data = make_folds(4, 6, 2, divergence=0.45, random_state=0)
    lists = [("sw", AlignmentKernel()), ("top", VectorSimilarity())][:n_lists]
    scores = np.hstack([similarity.fit_transform(data.data) for _, similarity in lists])
    options = {"cv": SuperfamilyKFold(3), "error_score": "raise"}
    live, fixed = (
        evaluate(
            GridSearchCV(DFGPageRankReranker(rankers), {"temperature": [None, 1]}, **options),
            X,
            data.target,
            groups=data.groups,
        )["fused"]
        for rankers, X in ((lists, data.data), ("precomputed", scores))
    )
    assert fixed.hits[1].tolist() == live.hits[1].tolist()
    assert fixed.accuracy[1] > 0.5


@pytest.mark.filterwarnings("ignore:Features", "ignore:.*encountered in divide")
def test_frozen_part_is_refused_only_if_it_has_seen_test_labels():
    data = make_folds(random_state=0)
    X, y = data.data, data.target
    train, test = next(SuperfamilyKFold().split(X, y))

    def ranker(vectorizer, rows):
        return TemplateRanker(
            VectorSimilarity(FrozenEstimator(clone(vectorizer).fit(X[rows], y[rows])))
        )

    selected = make_pipeline(CompositionVectorizer(2), SelectKBest(k=50))
    leaky = ranker(selected, [*train, test[0]])
    searched = GridSearchCV(TemplateRanker(), {"similarity": [leaky.similarity]})
    for attempt in (
        lambda: evaluate(leaky, X, y, cv=[(train, test)]),
        lambda: compare(TemplateRanker(), searched, X, y, cv=[(train, test)]),
        lambda: evaluate_families(leaky, X, y, cv=FamilyHoldout(3, 3)),
    ):
        with pytest.raises(ValueError, match="frozen CompositionVectorizer was fitted on"):
            attempt()
    for fair in (
        ranker(selected, train),
        ranker(CompositionVectorizer(2), slice(None)),  # It has no use for the labels.
        TemplateRanker().fit(X, y),  # It is fitted anew.
        FrozenEstimator(TemplateRanker().fit(X[train[::-1]], y[train[::-1]])),
    ):
        assert evaluate(fair, X, y, cv=[(train, test)])["fused"].accuracy[1] > 0.5
