"""skfold's parts inside scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC

from skfold import check_proteins
from skfold.annotate import ESMAnnotator
from skfold.feature_extraction import SOFMVectorizer, TopNGramVectorizer
from skfold.metrics import sensitivity_scorer, top_k_scorer
from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import (
    DFGPageRankReranker,
    FusionReranker,
    LambdaMARTRanker,
    TemplateRanker,
    TriadicClosureReranker,
    rank,
    template_scores,
)
from skfold.similarity import AlignmentKernel, PSDCorrection, VectorSimilarity
from tests.helpers import MODEL

TOP = VectorSimilarity(TopNGramVectorizer(n=2))
LTR = LambdaMARTRanker([("sw", AlignmentKernel()), ("top", TOP)])
DFG = DFGPageRankReranker([("ltr", LTR), ("sw", TemplateRanker(AlignmentKernel()))])
MODELS = {
    "dfg": (DFG, {"ltr__top__vectorizer__n": [1, 2]}),
    "sofm": (make_pipeline(SOFMVectorizer(), LinearSVC()), {}),
    "kernel": (make_pipeline(AlignmentKernel(), PSDCorrection(), SVC(kernel="precomputed")), {}),
    "union": (
        make_pipeline(make_union(AlignmentKernel(), TOP), LambdaMARTRanker("precomputed")),
        {},
    ),
}


@pytest.mark.filterwarnings("ignore:No groups")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_grid_search_on_lindahl(lindahl, name, routing):
    scores = []
    for n_jobs in (None, 2):
        search = GridSearchCV(
            *MODELS[name], cv=SuperfamilyKFold(), n_jobs=n_jobs, error_score="raise"
        )
        with config_context(enable_metadata_routing=routing):
            search.fit(lindahl.data, lindahl.target, groups=lindahl.groups)
        scores.append(search.best_score_)
    assert scores[0] == scores[1] > 0.08  # Chance is 1 in 38.


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["dfg", "union"])
def test_routing_brings_groups_to_the_ranker(folds, name):
    X = [str(p) for p in folds.data]
    scoring = {"top": top_k_scorer(2), "hits": sensitivity_scorer()}
    model = make_pipeline("passthrough", MODELS[name][0])
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            model, {}, cv=SuperfamilyKFold(), scoring=scoring, refit="top", error_score="raise"
        )
        search.fit(X, folds.target, groups=folds.groups)
        assert template_scores(search, X[:3]).shape == (3, len(X))
        assert (folds.target[rank(search, X, 1)[:, 0]] == folds.target).all()


def test_annotator_before_a_reranker(folds):
    model = make_pipeline(ESMAnnotator(MODEL), DFG)
    result = cross_validate(model, folds.data, folds.target, cv=SuperfamilyKFold(), n_jobs=2)
    assert result["test_score"].min() > 0.7


class SharedWords(TransformerMixin, BaseEstimator):
    """A user's similarity, with no more than fit and transform."""

    def __init__(self, k=2):
        self.k = k

    def _words(self, X):
        return [{str(p)[i : i + self.k] for i in range(len(p))} for p in check_proteins(X)]

    def fit(self, X, y=None):
        self.templates_ = self._words(X)
        return self

    def transform(self, X):
        return np.array([[len(q & t) for t in self.templates_] for q in self._words(X)])


@pytest.mark.parametrize(
    "ranker", [LambdaMARTRanker, DFGPageRankReranker, FusionReranker, TriadicClosureReranker]
)
def test_own_similarity_in_every_ranker(folds, ranker):
    model = ranker([("a", SharedWords()), ("b", TemplateRanker(SharedWords(3)))], n_candidates=12)
    search = RandomizedSearchCV(
        model, {"a__k": [2, 3]}, n_iter=2, cv=SuperfamilyKFold(4), error_score="raise"
    )
    assert search.fit(folds.data, folds.target).best_score_ > 0.7


def test_cross_val_predict_and_calibration(folds):
    groups = np.where(folds.target == "f0", "one", folds.groups)
    keep = SuperfamilyKFold.testable(folds.target, groups)
    X, y = folds.data[keep], folds.target[keep]
    assert np.mean(cross_val_predict(DFG, X, y, cv=SuperfamilyKFold(4)) == y) > 0.8
    for ensemble in (True, False):
        calibrated = CalibratedClassifierCV(
            TemplateRanker(), cv=SuperfamilyKFold(), ensemble=ensemble
        )
        assert calibrated.fit(X, y).score(X, y) > 0.8


def test_data_frame_through_column_transformer(folds):
    table = pd.DataFrame({"sequence": map(str, folds.data), "mass": 1.0})
    columns = ColumnTransformer(
        [("top", TopNGramVectorizer(1), "sequence"), ("sw", AlignmentKernel(), ["sequence"])]
    )
    model = make_pipeline(columns.set_output(transform="pandas"), LinearSVC()).fit(
        table, folds.target
    )
    assert model.score(table, folds.target) == 1
    assert list(model[-1].feature_names_in_[[0, -1]]) == ["top__A", "sw__template31"]
