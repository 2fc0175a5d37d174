"""Small refits on top of predictions: an intercept for each environment, and slopes that all share."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from asymmetry.engine.stats.arrays import Codes, Floats

INTERCEPT_RIDGE, SLOPE_RIDGE = 0.1, 0.1


@dataclass(frozen=True)
class Site:
    """One environment's held-out examples. Predictions are logits, or one column of numeric labels."""

    truth: Floats
    """An indicator for each class, or the numeric label."""
    groups: Codes
    variance: float | None = None
    """Of the errors, for a numeric label."""

    def loss_and_residuals(self, predictions: Floats) -> tuple[float, Floats]:
        """The residuals are the negative gradient by the predictions."""
        if self.variance is None:
            log_probs = log_softmax(predictions, axis=1)
            return -float((self.truth * log_probs).sum()), self.truth - np.exp(log_probs)
        misses = self.truth - predictions
        return float(np.square(misses).sum()) / (2 * self.variance), misses / self.variance

    def around(self, predictions: Floats, features: Floats) -> "Quadratic":
        """`features` is examples x outputs x features."""
        if self.variance is None:
            weights = np.exp(log_softmax(predictions, axis=1))
            residuals, intercepts = self.truth - weights, np.diag(weights.sum(axis=0)) - weights.T @ weights
            features = features - np.einsum("nc,ncf->nf", weights, features)[:, None]
        else:
            weights = np.full_like(predictions, 1 / self.variance)
            residuals, intercepts = (self.truth - predictions) * weights, weights.sum(keepdims=True)
        intercepts = intercepts + INTERCEPT_RIDGE * np.eye(len(intercepts))
        weighted = weights[:, :, None] * features
        mimicked = np.linalg.solve(intercepts, weighted.sum(axis=0))
        return Quadratic(
            residuals,
            np.einsum("nc,ncf->nf", residuals, features - mimicked),
            np.tensordot(weighted, features, axes=((0, 1), (0, 1))) - weighted.sum(axis=0).T @ mimicked,
            intercepts,
        )


@dataclass(frozen=True)
class Quadratic:
    """A site's log likelihood to second order. The slopes' part is what the intercepts cannot mimic."""

    residuals: Floats
    scores: Floats
    """Each example's gradient by the slopes."""
    curvature: Floats
    intercept_curvature: Floats


def refitted(
    sites: list[Site], predictions: list[Floats], features: list[Floats]
) -> tuple[list[Floats], Floats]:
    """The predictions after a refit with a ridge, and each site's intercepts."""
    shape = len(sites), predictions[0].shape[1]
    count = math.prod(shape)
    ridge = np.r_[np.full(count, INTERCEPT_RIDGE), np.full(features[0].shape[2], SLOPE_RIDGE)]

    def moved(parameters: Floats) -> list[Floats]:
        intercepts, slopes = parameters[:count].reshape(shape), parameters[count:]
        return [
            each + own + given @ slopes
            for each, own, given in zip(predictions, intercepts, features, strict=True)
        ]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        losses, residuals = zip(*map(Site.loss_and_residuals, sites, moved(parameters)), strict=True)
        by_slope = sum(map(np.tensordot, residuals, features))
        pull = np.concatenate([*(each.sum(axis=0) for each in residuals), by_slope])
        return sum(losses) + float(ridge @ parameters**2) / 2, ridge * parameters - pull

    found = minimize(loss_and_gradient, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x
    return moved(found), found[:count].reshape(shape)
