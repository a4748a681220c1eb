import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.dummy import DummyClassifier
from sklearn.metrics import average_precision_score

from skfold.datasets import make_folds
from skfold.metrics import compare
from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import TemplateRanker

DATA = make_folds(2, 4, 2, divergence=0.1, random_state=0)


def test_measures_equal_those_done_by_hand():
    data = make_folds(5, 2, 3, random_state=0)
    y, scores = data.target, np.random.default_rng(0).random((30, 30))
    ranks, precisions = [], []
    for train, test in SuperfamilyKFold().split(data.data, y):
        for row, label in zip(scores[test][:, train], y[test], strict=True):
            ranks.append(1 + list(dict.fromkeys(y[train][np.argsort(-row)])).index(label))
            precisions.append(average_precision_score(y[train] == label, row))
    result = compare([TemplateRanker("precomputed")], scores, y, groups=data.groups, k=[1, 3])
    expected = {"top3": np.less_equal(ranks, 3), "mrr": np.divide(1, ranks), "map": precisions}
    (row,) = result.table
    for name, values in expected.items():
        assert row[f"{name}_low"] < row[name] == pytest.approx(np.mean(values))
    (blind,) = compare([DummyClassifier(strategy="uniform")], X=data.data, y=y).table
    assert blind["mrr"] == pytest.approx(np.mean(1 / np.arange(1, 6)))
    assert np.isnan(blind["map"])


def test_holm_corrects_for_every_pair():
    f0, f1 = (DummyClassifier(strategy="constant", constant=label) for label in ("f0", "f1"))
    result = compare({"f0": f0, "right": TemplateRanker(), "f1": f1}, DATA.data, y=DATA.target)
    pairs = pd.DataFrame(result.pairs)
    assert pairs.pvalue.tolist() == [1 / 8, 1, 1 / 8]
    assert pairs.corrected.tolist() == [3 / 8, 1, 3 / 8]
    cells = str(result).splitlines()[2].split()
    assert (cells[:2], cells[-5], cells[-1]) == (["right", "100.0"], "+50.0", "0.38")


def test_names_stay_text():
    name = "[a](b) | <i>*c*</i> &lt; \\input{d}_50%"
    result = compare([(name + "\n$", TemplateRanker())], DATA.data, DATA.target)
    tokens = MarkdownIt().enable("table").parse(result.to_markdown())
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert cells[7] == [("text", name + " $")]
    assert result.to_latex().splitlines()[4].split(" & ")[0] == (
        r"{[}a](b) \textbar{} \textless{}i\textgreater{}{*}c{*}\textless{}/i\textgreater{} "
        r"\&lt; \textbackslash{}input\{d\}\_50\% \$"
    )


@pytest.mark.parametrize("estimators", [{}, [("a", TemplateRanker())] * 2, ["a"]])
def test_bad_estimators_are_refused(estimators):
    with pytest.raises(ValueError, match="compare takes"):
        compare(estimators, DATA.data, DATA.target)
