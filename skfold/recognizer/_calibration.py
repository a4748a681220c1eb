"""From scores to the probability that a fold is right."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from skfold.utils import mean_and_scale

KNOWN_GROUP, NEW_GROUP, NEW_LABEL, DECOY = range(4)
# The share of each kind of query that the confidence is calibrated for.
MIX = np.array([0.6, 0.2, 0.2, 0.05])


class Outcome(NamedTuple):
    """How a twin did on one held-out query."""

    kind: int
    features: np.ndarray
    gaps: np.ndarray  # the other folds' scores less the best's, falling
    place: int  # of the true fold, from 0; -1 if the twin lacks it


def hold_out(
    labels: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Mark about ``share`` of the labels, of the groups and of the proteins as held out.

    Returns the mask, and each protein's kind given what is left.
    """

    def draw(candidates: np.ndarray) -> np.ndarray:
        return rng.permutation(candidates)[: int(np.ceil(share * len(candidates)))]

    def spares(units: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Return the units left after each parent has kept one."""
        rows = rng.permutation(np.flatnonzero(~held))
        kept = units[rows[np.unique(parents[rows], return_index=True)[1]]]
        return np.setdiff1d(units[rows], kept)

    held = np.zeros(len(labels), dtype=bool)
    if len(np.unique(labels)) > 2:
        held |= np.isin(labels, draw(np.unique(labels)))
    held |= np.isin(groups, draw(spares(groups, labels)))
    held[draw(spares(np.arange(len(labels)), groups))] = True
    kinds = np.where(np.isin(groups, groups[~held]), KNOWN_GROUP, NEW_GROUP)
    return held, np.where(np.isin(labels, labels[~held]), kinds, NEW_LABEL)


def thin_groups(rows: np.ndarray, kinds: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Keep five rows of a group that is held out whole, lest it stand for its kind."""
    turns = [np.sum(groups[rows[:i]] == groups[row]) for i, row in enumerate(rows)]
    return rows[(np.array(turns) < 5) | (kinds[rows] == KNOWN_GROUP)]


def calibrate(outcomes: list[Outcome]) -> tuple[np.ndarray, np.ndarray]:
    """Return the ``coefficients`` and ``shares`` that ``confidences`` takes."""
    right = np.array([outcome.place == 0 for outcome in outcomes])
    ceiling = 1 - 1 / (right.sum() + 2)
    if right.sum() < 10:
        warnings.warn(
            f"Only {right.sum()} held-out proteins were recognised, so the confidence is "
            f"rough, and at most {ceiling:.2f}. Give each label more proteins.",
            UserWarning,
            stacklevel=4,
        )
    features = np.array([outcome.features for outcome in outcomes])
    kinds = np.array([outcome.kind for outcome in outcomes])
    wrong = [o for o in outcomes if o.place != 0 and o.kind != DECOY]
    shares = np.array([ceiling, *fit_runners_up(wrong)])
    return fit_confidence(features, right, kinds), shares


def mix_weights(kinds: np.ndarray) -> np.ndarray:
    """Weigh queries so that their kinds count as in ``MIX``; the mean weight is one."""
    weights = MIX[kinds] / np.bincount(kinds)[kinds]
    return weights / weights.mean()


def fit_confidence(features: np.ndarray, right: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Return the logistic coefficients, the intercept last, for the best fold being right."""
    mean, scale = mean_and_scale(features)
    # Platt's targets: a handful of right answers cannot prove certainty.
    targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / (np.sum(~right) + 2))
    weights = mix_weights(kinds)
    model = LogisticRegression(tol=1e-8, max_iter=1000).fit(
        np.tile((features - mean) / scale, (2, 1)).astype(float),
        np.repeat([1, 0], len(right)),
        sample_weight=np.concatenate([weights * targets, weights * (1 - targets)]),
    )
    slopes = model.coef_[0] / scale
    return np.append(slopes, model.intercept_[0] - slopes @ mean)


def fit_runners_up(wrong: list[Outcome]) -> tuple[float, float]:
    """Learn, from wrong best folds, how the rest of the probability is spread.

    Returns the sharpness of a softmax over the other folds, and the share that they get.
    """
    known = [outcome for outcome in wrong if outcome.place > 0]

    def loss(power: float) -> float:
        fit = sum(log_softmax(10**power * o.gaps)[o.place - 1] for o in known)
        # The pull toward 10 decides when there is little to learn from.
        return (power - 1) ** 2 - fit

    power = minimize_scalar(loss, bounds=(-1, 3), method="bounded").x
    return 10**power, (len(known) + 1) / (len(wrong) + 2)


def confidences(
    scores: np.ndarray, features: np.ndarray, coefficients: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Return each fold's probability. What a row lacks of one is that of a new fold.

    ``shares`` holds the most that the best fold may get, then ``fit_runners_up``'s result.
    """
    ceiling, sharpness, share = shares
    logits = features @ coefficients[:-1] + coefficients[-1]
    first = np.minimum(expit(logits), ceiling)[:, None]
    is_best = np.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
    rest = softmax(np.where(is_best, -np.inf, sharpness * scores), axis=1)
    rest *= np.minimum(share * (1 - first), 0.99 * first / rest.max(axis=1, keepdims=True))
    return np.where(is_best, first, rest)


def is_repetitive(sequence: str) -> bool:
    """Tell a repeat or a run of few letters, which says nothing of a fold."""
    shares = np.unique(list(sequence), return_counts=True)[1] / len(sequence)
    words = [sequence[i : i + 4] for i in range(len(sequence) - 3)]
    return float(-shares @ np.log2(shares)) < 2.8 or len(set(words)) < len(words) / 2
