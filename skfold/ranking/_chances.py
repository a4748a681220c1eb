"""From a ranker's scores to the chance of each label."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.utils import gen_batches

from skfold.crossfit import Training
from skfold.ranking._lists import HeldOut
from skfold.utils import best_by_class, top_spread

_MIN_QUERIES, _MAX_QUERIES = 8, 600
# How much more than the log loss it counts that the mean confidence is the accuracy.
_PULL = 100


class Chances(NamedTuple):
    """Votes at a temperature, of which a share is spread evenly. The order of labels stays."""

    temperature: float = 0.5
    even_share: float = 0.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Return the chances for what ``label_scores`` gave."""
        is_offered = scores > -np.inf
        even = is_offered / is_offered.sum(axis=1, keepdims=True)
        votes = softmax(scores / self.temperature, axis=1)
        return (1 - self.even_share) * votes + self.even_share * even


def label_scores(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each label's best template score, in standard deviations. NaN is no template."""
    spreads = np.vstack([top_spread(row[None, ~np.isnan(row)], 200) for row in scores])
    return best_by_class(scores / spreads, labels, labels.max() + 1)


def learn_chances(training: Training, held_out: HeldOut) -> Chances | None:
    """Fit on training proteins as queries of other groups; None if too few can be."""
    rows = training.queries(len(training.y))
    # By digest, which samples proteins evenly, as an accuracy counts them.
    rows = rows[np.argsort(training.keys[rows], kind="stable")][:_MAX_QUERIES]
    if len(rows) < _MIN_QUERIES:
        return None
    blocks = (held_out(rows[batch], None) for batch in gen_batches(len(rows), 128))
    scores = np.vstack([label_scores(block, training.labels) for block in blocks])
    is_true = training.labels[rows, None] == np.arange(scores.shape[1])
    is_best = scores == scores.max(axis=1, keepdims=True)
    # Half a miss and half a hit more, so that a perfect run does not promise certainty.
    accuracy = ((is_best[is_true] / is_best.sum(axis=1)).sum() + 0.5) / (len(rows) + 1)

    def make(point: np.ndarray) -> Chances:
        return Chances(float(np.exp(point[0])), float(expit(point[1])))

    def loss(point: np.ndarray) -> float:
        chances = make(point)(scores)
        gap = chances.max(axis=1).mean() - accuracy
        return _PULL * gap**2 - np.log(np.maximum(chances[is_true], 1e-12)).mean()

    return make(minimize(loss, [-0.7, -2], bounds=[(-5, 4), (-6, 4)]).x)
