"""A ranker's chances, its ids and its diagram."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

from skfold import Protein
from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import DFGPageRankReranker, FusionReranker, TemplateRanker, rank
from skfold.recipes import make_sequence_dfg
from skfold.similarity import AlignmentKernel, VectorSimilarity


@pytest.mark.parametrize("signal", [0, 1, 2])
def test_confidence_is_the_accuracy_on_new_groups(signal):
    rng, y, groups = np.random.default_rng(0), np.arange(600) // 60, np.arange(600) // 2
    truth = rng.integers(10, size=2000)
    # A protein's own group is a giveaway, which no query has.
    scores = rng.normal(size=(600, 600)) + signal * (y[:, None] == y) / 2
    ranker = TemplateRanker("precomputed").fit(scores + 9 * (groups[:, None] == groups), y, groups)
    queries = rng.normal(size=(2000, 600)) + signal * (truth[:, None] == y) / 2
    chances = ranker.predict_proba(queries)
    assert_array_equal(chances.argmax(axis=1), ranker.predict(queries))
    assert chances.max(axis=1).mean() == pytest.approx(ranker.score(queries, truth), abs=0.05)
    assert log_loss(truth, chances) < np.log(10) + 0.02 - 0.1 * signal


def test_chances_are_those_of_the_fit_whenever_they_are_learned(folds):
    ranker = DFGPageRankReranker([("top", VectorSimilarity()), ("sw", AlignmentKernel())])
    saved = pickle.dumps(ranker.fit(folds.data[2:], folds.target[2:]))
    chances = ranker.predict_proba(folds.data[:2])
    assert len(pickle.dumps(ranker)) < len(saved)
    later = pickle.loads(saved).set_params(sw="drop")
    assert_allclose(later.predict_proba(folds.data[1:2]), chances[1:])


def test_large_library_with_given_weights_keeps_no_protein():
    X = [Protein("MKV", superfamily=i, description="kept") for i in range(2001)]
    fusion = FusionReranker([("top", VectorSimilarity())], weights=[1]).fit(X, np.arange(2001) % 3)
    assert b"kept" not in pickle.dumps(fusion)
    with pytest.warns(UserWarning, match="not calibrated"):
        assert_allclose(fusion.predict_proba(["MKV"]), 1 / 3)


@pytest.mark.parametrize(
    "model",
    [
        TemplateRanker(),
        GridSearchCV(TemplateRanker(), {}, cv=SuperfamilyKFold()),
        make_pipeline(make_union(AlignmentKernel()), TemplateRanker("precomputed")),
    ],
)
def test_rank_gives_ids(model, folds):
    X, y = folds.data[::-1], folds.target[::-1]
    best = rank(model.fit(X, y), X[:2], 3)
    assert rank(model, X[:2], 3, output="ids").tolist() == [[p.id for p in row] for row in X[best]]
    table = pd.DataFrame(rank(model, pd.Series([X[0], str(X[1])], ["a", "b"]), 3, output="table"))
    assert table.iloc[3, :4].tolist() == ["b", 1, X[1].id, y[1]]
    assert table["query"][0] == X[0].id
    assert table.score[:3].is_monotonic_decreasing


def test_rank_names_templates_without_ids_by_index_or_position():
    X = pd.Series(["MKVLW", "GGDEG"], ["m", "g"])
    for given, name in [(X, "g"), (list(X), 1)]:
        assert rank(TemplateRanker().fit(given, [0, 1]), ["GGDE"], 1, output="ids") == name


def test_diagram_has_a_box_for_each_list():
    model = make_sequence_dfg()
    model.rankers.append(("<x>", AlignmentKernel()))
    html = model._repr_mimebundle_()["text/html"]
    boxes = re.findall(r"<div>([^<]+)</div>", html)
    assert {"DFGPageRankReranker", "ltr: LambdaMARTRanker", "length: VectorSimilarity"} < set(boxes)
    assert "<x>" not in html
    with config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": repr(model)}
