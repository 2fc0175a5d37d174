"""Small refits on top of predictions: an intercept for each environment, and slopes that all share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from asymmetry.engine.search.costs import Codes, Floats

INTERCEPT_RIDGE, SLOPE_RIDGE = 0.1, 0.1
NEWTON_STEPS, HALVINGS, SETTLED = 12, 8, 1e-3


@dataclass(frozen=True)
class Site:
    """One environment's held-out examples. Predictions are logits, or one column of amounts."""

    truth: Floats
    """An indicator for each class, or the one amount."""
    groups: Codes
    variance: float | None = None
    """Of the errors, for an amount."""

    def loss(self, predictions: Floats) -> float:
        if self.variance is None:
            return -float((self.truth * log_softmax(predictions, axis=1)).sum())
        return float(np.square(self.truth - predictions).sum()) / (2 * self.variance)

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
            mimicked,
        )


@dataclass(frozen=True)
class Quadratic:
    """A site's log likelihood to second order. The slopes' part is what the intercepts cannot mimic."""

    residuals: Floats
    scores: Floats
    """Each example's gradient by the slopes."""
    curvature: Floats
    intercept_curvature: Floats
    mimicked: Floats


def refitted(
    sites: list[Site], predictions: list[Floats], features: list[Floats]
) -> tuple[list[Floats], Floats]:
    """The predictions after a refit by Newton's method, and each site's intercepts."""
    intercepts = np.zeros((len(sites), predictions[0].shape[1]))
    slopes = np.zeros(features[0].shape[2])

    def moved(by_site: Floats, shared: Floats) -> list[Floats]:
        return [
            each + own + given @ shared
            for each, own, given in zip(predictions, by_site, features, strict=True)
        ]

    def loss(by_site: Floats, shared: Floats) -> float:
        ridge = INTERCEPT_RIDGE * np.square(by_site).sum() + SLOPE_RIDGE * np.square(shared).sum()
        return sum(map(Site.loss, sites, moved(by_site, shared))) + float(ridge) / 2

    lowest = loss(intercepts, slopes)
    for _ in range(NEWTON_STEPS):
        local = list(map(Site.around, sites, moved(intercepts, slopes), features))
        pull = sum(
            each.scores.sum(axis=0) + INTERCEPT_RIDGE * own @ each.mimicked
            for each, own in zip(local, intercepts, strict=True)
        )
        curvature = sum(each.curvature for each in local) + SLOPE_RIDGE * np.eye(len(slopes))
        step = np.linalg.solve(curvature, pull - SLOPE_RIDGE * slopes)
        steps = np.array(
            [
                np.linalg.solve(each.intercept_curvature, each.residuals.sum(axis=0) - INTERCEPT_RIDGE * own)
                - each.mimicked @ step
                for each, own in zip(local, intercepts, strict=True)
            ]
        )
        trials = ((intercepts + steps / 2**times, slopes + step / 2**times) for times in range(HALVINGS))
        better = next((trial for trial in trials if loss(*trial) < lowest - SETTLED), None)
        if better is None:
            break
        (intercepts, slopes), lowest = better, loss(*better)
    return moved(intercepts, slopes), intercepts
