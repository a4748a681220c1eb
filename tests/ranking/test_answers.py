"""A ranker's ids and its diagram."""

import re

import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import TemplateRanker, rank
from skfold.recipes import make_sequence_dfg
from skfold.similarity import AlignmentKernel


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
