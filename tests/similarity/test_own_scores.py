import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from skfold import Protein
from skfold.model_selection import SuperfamilyKFold
from skfold.ranking import FusionReranker
from skfold.similarity import AlignmentKernel, HitTableSimilarity, VectorSimilarity


def test_searches_on_live_stacked_and_framed_scores_agree(folds):
    live = [("sw", AlignmentKernel()), ("top", VectorSimilarity())]
    scores, ids = [s.fit_transform(folds.data) for _, s in live], [p.id for p in folds.data]
    frames = [pd.DataFrame(s, ids, ids).iloc[::-1].sample(frac=1, axis=1) for s in scores]
    by_id = [(name, HitTableSimilarity(f)) for name, f in zip("ab", frames, strict=True)]

    def search(lists, X):
        grid = {"weights": [[1, 0], [1, 1], [0, 1]]}
        found = GridSearchCV(
            FusionReranker(lists), grid, cv=SuperfamilyKFold(), error_score="raise"
        )
        return found.fit(X, folds.target, groups=folds.groups).cv_results_["mean_test_score"]

    expected = search(live, folds.data)
    assert np.ptp(expected) > 0
    assert_allclose(search("precomputed", np.dstack(scores)), expected)
    assert_allclose(search(by_id, folds.data), expected)


def test_frame_has_queries_as_rows_and_nan_for_no_hit():
    frame = pd.DataFrame([[np.nan, 1e-5], [1e-2, 1e-9]], ["a", "b"], ["b", "a"])
    X = [Protein("MKV", name) for name in "ab"]
    assert_allclose(HitTableSimilarity(frame, "evalue").fit_transform(X), [[5, 1], [9, 2]])
    with pytest.raises(ValueError, match="repeated: 'a'"):
        HitTableSimilarity(frame.set_axis(["a", "a"])).fit(X)
