"""From held-out predictions with and without an edge, to what ignoring its symmetry costs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from asymmetry.engine.stats.arrays import Codes, Floats

Z_95 = float(ndtri(0.975))
SMOOTHING = 1e-3  # The share of each prediction that is spread evenly, so that one outlier decides nothing.
STEP_SIZES = np.linspace(0.05, 1.25, 13)
CLASSWISE_RISK = 0.01
FEWEST_IN_A_CLASS = 5
MOST_DIRECTIONS, RIDGE = 8, 4.0


@dataclass(frozen=True)
class Interval:
    cost: float
    low: float
    high: float


def smoothed_log_probs(logits: Floats) -> Floats:
    """Log probabilities, of which none is very low."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(
        np.log((1 - SMOOTHING) * shares / shares.sum(axis=1, keepdims=True) + SMOOTHING / shares.shape[1])
    )


def losses(logits: Floats, labels: Codes) -> Floats:
    return np.asarray(-smoothed_log_probs(logits)[np.arange(len(labels)), labels])


def mean_and_error(values: Floats, groups: Codes) -> tuple[float, float]:
    """The mean and its standard error. The examples of one group count as one observation."""
    mean = float(values.mean())
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=values - mean)
    if len(totals) < 2:
        return mean, float(np.abs(values).max())
    return mean, math.sqrt(float((totals**2).sum()) * len(totals) / (len(totals) - 1)) / len(values)


def paired(differences: Floats, groups: Codes) -> Interval:
    """The mean of paired differences, with its 95% interval."""
    mean, error = mean_and_error(differences, groups)
    return Interval(mean, mean - Z_95 * error, mean + Z_95 * error)


def score_test(ignoring: Floats, change: Floats, labels: Codes, groups: Codes) -> Interval:
    """What the best multiple of `change` gains over the prediction that ignores the symmetry.

    Much of the change is the network's noise, which would drown a weak dependence if it were taken whole.
    It averages to nothing over an orbit, so it can gain only where the label tells the views apart.
    The interval is that of a score test, and is even on the scale of the cost's square root.
    """
    ignoring = smoothed_log_probs(ignoring)
    slope, error = mean_and_error(
        change[np.arange(len(labels)), labels] - (np.exp(ignoring) * change).sum(axis=1), groups
    )
    z = slope / error if error > 1e-9 else 0.0
    cost = max(
        0.0,
        losses(ignoring, labels).mean()
        - min(losses(ignoring + each * change, labels).mean() for each in STEP_SIZES),
    )
    unit = math.sqrt(cost) / z if z > Z_95 and cost else 1 / math.sqrt(2 * len(np.unique(groups)))
    low, high = (max(0.0, unit * (z + side * Z_95)) ** 2 for side in (-1, 1))
    return Interval(cost, min(low, cost), max(high, cost))


def linear_change(ignoring: Floats, offsets: Floats, labels: Codes, groups: Codes) -> Floats:
    """A change of the log probabilities that is linear in how an example lies off its orbit's mean.

    It has so few weights that little data can teach a dependence that a network would lose in its noise.
    They are one Newton step, taken for each example without its own group.
    """
    directions, sizes, _ = np.linalg.svd(offsets / (offsets.std(axis=0) + 1e-12), full_matrices=False)
    features = directions[:, sizes > 1e-3 * sizes.max()][:, :MOST_DIRECTIONS]
    shares = np.exp(smoothed_log_probs(ignoring))
    residuals = (labels[:, None] == np.arange(shares.shape[1])) - shares
    curvature = np.square(features).T @ (shares * (1 - shares)) + RIDGE / len(labels)
    places, change = np.unique(groups, return_inverse=True)[1], np.zeros_like(shares)
    for feature, bend in zip(features.T, curvature, strict=True):
        slopes = np.zeros((places.max() + 1, shares.shape[1]))
        np.add.at(slopes, places, feature[:, None] * residuals)
        change += feature[:, None] * (slopes.sum(axis=0) - slopes[places]) / bend
    return change


def classwise_bound(differences: Floats, groups: Codes, classes: int) -> float:
    """A lower bound on one class's mean, which holds for all classes at once."""
    freedom = len(np.unique(groups)) - 1
    if freedom + 1 < FEWEST_IN_A_CLASS:
        return -math.inf
    mean, error = mean_and_error(differences, groups)
    return mean - float(stdtrit(freedom, 1 - CLASSWISE_RISK / classes)) * error
