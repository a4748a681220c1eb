import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skfold import Protein
from skfold.similarity import HitTableSimilarity


def proteins(*ids):
    return [Protein("M", name) for name in ids]


def table(*rows):
    return pd.DataFrame(rows, columns=["query", "target", "evalue", "score"])


HITS = table(("Q1", "P69905", 1e-30, 120), ("Q1", "t2", 0.1, 20), ("Q1", "P69905", 1, 15))


@pytest.mark.parametrize("hits", [HITS, HITS.to_records(), HITS.to_dict("list")])
def test_ids_are_joined_by_accession(hits):
    model = HitTableSimilarity(hits).fit(proteins("t2", "sp|P69905|HBA_HUMAN", "t3"))
    query = proteins("tr|Q1|Q1_HUMAN")
    assert_array_equal(model.transform(query), [[20, 120, 14]])
    assert_array_equal(model.score_candidates(query, [[2, 1, 1]]), [[14, 120, 120]])
    model.set_params(by="evalue").fit(proteins("t2", "P69905"))
    assert_allclose(model.transform(query), [[1, 30]])


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["t2", "t2"], "repeated: 't2'"),
        (["sp|P69905|A", "tr|P69905|B"], "'P69905' may be"),
        (["other"], "No template id"),
    ],
)
def test_templates_that_cannot_be_joined_are_refused(ids, cause):
    with pytest.raises(ValueError, match=cause):
        HitTableSimilarity(HITS).fit(proteins(*ids))


def test_templates_need_no_hits_among_themselves_but_a_query_must_be_known():
    model = HitTableSimilarity(HITS)
    assert_array_equal(model.fit_transform(proteins("t2", "t3")), np.full((2, 2), 14))
    with pytest.raises(ValueError, match="match nothing in the hits: 'Q2'"):
        model.transform(proteins("Q1", "Q2"))
    model.set_params(missing="last")
    assert_array_equal(model.transform(proteins("Q1", "Q2")), [[20, 14], [14, 14]])


@pytest.mark.parametrize("by", ["score", "evalue"])
def test_empty_table_ties_all(by):
    model = HitTableSimilarity(table(), by, missing="last").fit(proteins("a", "b"))
    assert_array_equal(model.transform(proteins("q")), [[0, 0]])


@pytest.mark.parametrize("second", ["q", "r"])
def test_tm_scores_are_not_taken_for_evalues(second):
    hits, templates = table(("q", "a", 0.91, 88), (second, "b", 0.32, 30)), proteins("a", "b")
    with pytest.raises(ValueError, match=r"rise with the score.*by='score'"):
        HitTableSimilarity(hits, "evalue").fit(templates)
    assert HitTableSimilarity(hits).fit(templates).transform(proteins("q")).argmax() == 0


def test_clone_shares_the_table():
    model = HitTableSimilarity(HITS, "evalue").fit(proteins("t2"))
    copy = clone(model)
    assert (copy.hits is model.hits is HITS, copy.by, hasattr(copy, "floor_")) == (
        True,
        "evalue",
        False,
    )
