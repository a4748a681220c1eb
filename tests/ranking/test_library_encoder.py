from textwrap import wrap

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from skfold.ranking import LibraryEncoder, TemplateRanker
from skfold.similarity import AlignmentKernel, VectorSimilarity
from tests.helpers import random_sequence


class Fixed(BaseEstimator):
    def __init__(self, scores):
        self.scores = scores

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return np.array([self.scores] * len(X))


def encode(scores, n_classes):
    encoder = LibraryEncoder(Fixed(scores), temperature=1)
    return encoder.fit(["MKV"] * n_classes, np.arange(n_classes)).transform(["MKV"])[0]


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, 1e-3), (500, -70)])
def test_worked_case_in_any_unit(unit, offset):
    # These scores have a standard deviation of one, and a median of zero.
    scores = np.array([1.5, 0.5, 0, -0.5, -1.5])
    expected = np.array([np.exp(1.5) - 1, np.exp(0.5) - 1, 0, 0, 0])
    assert_allclose(encode(unit * scores + offset, 5), expected / np.linalg.norm(expected))


def test_two_classes_flat_scores_and_a_long_tail():
    assert_allclose(encode(3.0, 2), [0, 1])
    assert_allclose(encode([2.0] * 4, 4), 0)
    vector = encode([1.0] * 50 + [-1.0] * 50 + [-90.0] * 900, 1000)
    assert vector[0] / vector[50] == pytest.approx(np.exp(2))


def test_library_links_proteins_that_share_nothing():
    library = wrap(random_sequence(480), 80)
    heads, tails = [protein[:40] for protein in library], [protein[40:] for protein in library]
    encoder = LibraryEncoder(TemplateRanker(AlignmentKernel())).fit(library, list("fedcba"))
    direct, linked = (
        TemplateRanker(similarity).fit(heads, range(6)).score(tails, range(6))
        for similarity in (AlignmentKernel(), VectorSimilarity(FrozenEstimator(encoder)))
    )
    assert direct <= 0.5 and linked == 1


def test_fit_transform_does_not_hand_over_the_labels():
    X, y = wrap(random_sequence(2400), 40), np.arange(60) % 6
    y[0] = -1  # a label that one of the copies lacks
    encoder = LibraryEncoder(TemplateRanker(AlignmentKernel()))
    vectors = encoder.fit_transform(X, y, groups=np.arange(60))
    assert_allclose(np.linalg.norm(vectors, axis=1), 1)
    assert vectors[0, 0] == 0
    assert np.mean(encoder.classes_[vectors.argmax(axis=1)] == y) < 0.4
    assert np.mean(encoder.classes_[encoder.transform(X).argmax(axis=1)] == y) == 1


@pytest.mark.parametrize(
    ("params", "y", "cause"),
    [
        ({"ranker": AlignmentKernel()}, [0, 1], "decision_function"),
        ({"temperature": 0}, [0, 1], "temperature"),
        ({"ranker": TemplateRanker()}, [0, 0], "two classes"),
        ({}, [0, 1], "ESMAnnotator"),
    ],
)
def test_refusals(params, y, cause):
    with pytest.raises(ValueError, match=cause):
        LibraryEncoder(**params).fit(["MKV", "GGD"], y)
